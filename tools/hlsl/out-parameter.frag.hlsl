// A texture handed back through an out parameter.
Texture2D albedo : register(t0);
SamplerState smooth : register(s1);
void pick(out Texture2D map) { map = albedo; }

float4 main(float2 uv : TEXCOORD0) : SV_Target {
  Texture2D map;
  pick(map);
  return map.Sample(smooth, uv);
}
