// A local array of textures with constant indices.
Texture2D albedo : register(t0);
SamplerState smooth : register(s1);
Texture2D detail : register(t2);

float4 main(float2 uv : TEXCOORD0) : SV_Target {
  Texture2D maps[2];
  maps[0] = albedo;
  maps[1] = detail;
  return maps[0].Sample(smooth, uv) + maps[1].Sample(smooth, uv);
}
