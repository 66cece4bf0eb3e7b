// Resources passed through two levels of calls.
Texture2D albedo : register(t0);
SamplerState smooth : register(s1);
Texture2D detail : register(t2);
float4 read(Texture2D map, SamplerState filter, float2 uv) { return map.Sample(filter, uv); }
float4 blur(Texture2D map, float2 uv) { return read(map, smooth, uv) + read(map, smooth, uv + 0.1); }

float4 main(float2 uv : TEXCOORD0) : SV_Target {
  return blur(albedo, uv) - blur(detail, uv);
}
