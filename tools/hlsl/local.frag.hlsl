// A texture and a sampler in local variables.
Texture2D albedo : register(t0);
SamplerState smooth : register(s1);

float4 main(float2 uv : TEXCOORD0) : SV_Target {
  Texture2D map = albedo;
  SamplerState filter = smooth;
  return map.Sample(filter, uv);
}
