// Two textures swapped through inout parameters.
Texture2D albedo : register(t0);
SamplerState smooth : register(s1);
Texture2D detail : register(t2);
void swap(inout Texture2D a, inout Texture2D b) { Texture2D held = a; a = b; b = held; }

float4 main(float2 uv : TEXCOORD0) : SV_Target {
  Texture2D a = albedo, b = detail;
  swap(a, b);
  return a.Sample(smooth, uv) - b.Sample(smooth, uv);
}
