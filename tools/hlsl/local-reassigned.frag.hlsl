// One local holds two textures in turn.
Texture2D albedo : register(t0);
SamplerState smooth : register(s1);
Texture2D detail : register(t2);

float4 main(float2 uv : TEXCOORD0) : SV_Target {
  Texture2D map = albedo;
  float4 first = map.Sample(smooth, uv);
  map = detail;
  return first * map.Sample(smooth, uv);
}
