// A conditional expression on a constant chooses the texture.
Texture2D albedo : register(t0);
SamplerState smooth : register(s1);
Texture2D detail : register(t2);
float4 read(bool fine, float2 uv) {
  Texture2D map = fine ? detail : albedo;
  return map.Sample(smooth, uv);
}

float4 main(float2 uv : TEXCOORD0) : SV_Target {
  return read(true, uv) + read(false, uv);
}
