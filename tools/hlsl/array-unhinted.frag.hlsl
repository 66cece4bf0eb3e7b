// The counter of a loop without a hint chooses the texture.
Texture2D albedo : register(t0);
SamplerState smooth : register(s1);
Texture2D detail : register(t2);

float4 main(float2 uv : TEXCOORD0) : SV_Target {
  Texture2D maps[3];
  maps[0] = albedo;
  maps[1] = detail;
  maps[2] = albedo;
  float4 sum = 0;
  for (int i = 2; i >= 0; i--) sum += maps[i].Sample(smooth, uv * i);
  return sum;
}
