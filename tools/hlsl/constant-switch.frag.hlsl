// A switch on a constant chooses the texture.
Texture2D albedo : register(t0);
SamplerState smooth : register(s1);
Texture2D detail : register(t2);
float4 read(int which, float2 uv) {
  Texture2D map;
  switch (which) {
    case 3: map = detail; break;
    default: map = albedo; break;
  }
  return map.Sample(smooth, uv);
}

float4 main(float2 uv : TEXCOORD0) : SV_Target {
  return read(3, uv);
}
