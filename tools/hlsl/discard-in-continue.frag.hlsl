// A function that takes a texture and discards is called from a loop's increment.
Texture2D albedo : register(t0);
SamplerState smooth : register(s1);
cbuffer Settings : register(b8) { int mode; float weight; };
int step_or_clip(Texture2D map, float2 uv) {
  clip(map.SampleLevel(smooth, uv, 0).a - 0.1);
  return 1;
}

float4 main(float2 uv : TEXCOORD0) : SV_Target {
  float4 sum = 0;
  for (int i = 0; i < mode; i += step_or_clip(albedo, uv)) sum += weight;
  return sum;
}
