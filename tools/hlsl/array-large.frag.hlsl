// A local array of many textures is filled by one loop and read by another.
Texture2D maps[128] : register(t2);
SamplerState smooth : register(s1);

float4 main(float2 uv : TEXCOORD0) : SV_Target {
  Texture2D reversed[128];
  for (int i = 0; i < 128; i++) reversed[127 - i] = maps[i];
  float4 sum = 0;
  for (int j = 0; j < 128; j += 32) sum += reversed[j].Sample(smooth, uv);
  return sum;
}
