// A texel offset must be a constant, which it is once the loop is unrolled.
Texture2D albedo : register(t0);
SamplerState smooth : register(s1);

float4 main(float2 uv : TEXCOORD0) : SV_Target {
  float4 sum = 0;
  [unroll] for (int i = -1; i <= 1; i++) sum += albedo.Sample(smooth, uv, int2(i, 0));
  return sum;
}
