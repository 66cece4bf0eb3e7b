// Which of several returns gives the texture is known only after inlining.
Texture2D albedo : register(t0);
SamplerState smooth : register(s1);
Texture2D detail : register(t2);
void pick(int which, out Texture2D map) {
  map = albedo;
  if (which == 0) return;
  map = detail;
}

float4 main(float2 uv : TEXCOORD0) : SV_Target {
  Texture2D first, second;
  pick(0, first);
  pick(1, second);
  return first.Sample(smooth, uv) + second.Sample(smooth, uv);
}
