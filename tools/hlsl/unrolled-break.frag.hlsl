// An unrolled loop over textures that may end early.
Texture2D albedo : register(t0);
SamplerState smooth : register(s1);
Texture2D detail : register(t2);
cbuffer Settings : register(b8) { int mode; float weight; };

float4 main(float2 uv : TEXCOORD0) : SV_Target {
  Texture2D maps[2];
  maps[0] = albedo;
  maps[1] = detail;
  float4 sum = 0;
  [unroll] for (int i = 0; i < 2; i++) {
    if (i >= mode) break;
    sum += maps[i].SampleLevel(smooth, uv, 0);
  }
  return sum;
}
