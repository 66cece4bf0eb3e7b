// The counter of an unrolled loop chooses the texture.
Texture2D albedo : register(t0);
SamplerState smooth : register(s1);
Texture2D detail : register(t2);

float4 main(float2 uv : TEXCOORD0) : SV_Target {
  Texture2D maps[2];
  maps[0] = albedo;
  maps[1] = detail;
  float4 sum = 0;
  [unroll] for (int i = 0; i < 2; i++) sum += maps[i].Sample(smooth, uv);
  return sum;
}
