// An array of descriptors is passed whole, and indexed at run time.
Texture2D maps[4] : register(t2);
SamplerState smooth : register(s1);
cbuffer Settings : register(b8) { int mode; float weight; };
float4 read(Texture2D from[4], int index, float2 uv) { return from[index].Sample(smooth, uv); }

float4 main(float2 uv : TEXCOORD0) : SV_Target {
  return read(maps, mode, uv);
}
