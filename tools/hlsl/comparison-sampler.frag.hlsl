// A comparison sampler and a depth texture as parameters.
Texture2D shadows : register(t0);
SamplerComparisonState closer : register(s1);
float lit(Texture2D map, SamplerComparisonState test, float2 uv) {
  return map.SampleCmpLevelZero(test, uv, 0.5);
}

float4 main(float2 uv : TEXCOORD0) : SV_Target {
  return lit(shadows, closer, uv);
}
