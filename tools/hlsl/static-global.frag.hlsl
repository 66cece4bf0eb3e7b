// A static variable carries a texture between functions.
Texture2D albedo : register(t0);
SamplerState smooth : register(s1);
Texture2D detail : register(t2);
static Texture2D current;
float4 read(float2 uv) { return current.Sample(smooth, uv); }

float4 main(float2 uv : TEXCOORD0) : SV_Target {
  current = albedo;
  float4 first = read(uv);
  current = detail;
  return first + read(uv);
}
