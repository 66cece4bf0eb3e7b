// A texture in a local stays the same through a loop and a branch.
Texture2D albedo : register(t0);
SamplerState smooth : register(s1);
cbuffer Settings : register(b8) { int mode; float weight; };

float4 main(float2 uv : TEXCOORD0) : SV_Target {
  Texture2D map = albedo;
  float4 sum = 0;
  [loop] for (int i = 0; i < mode; i++) {
    if (sum.x > weight) continue;
    sum += map.SampleLevel(smooth, uv, i);
  }
  return sum;
}
