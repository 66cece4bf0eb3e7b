// A test of an unrolled counter chooses the texture.
Texture2D albedo : register(t0);
SamplerState smooth : register(s1);
Texture2D detail : register(t2);

float4 main(float2 uv : TEXCOORD0) : SV_Target {
  float4 sum = 0;
  [unroll] for (int i = 0; i < 3; i++) {
    Texture2D map;
    if (i == 1) map = detail; else map = albedo;
    sum += map.Sample(smooth, uv + i);
  }
  return sum;
}
