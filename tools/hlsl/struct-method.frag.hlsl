// A member function uses the resources of its struct.
Texture2D albedo : register(t0);
SamplerState smooth : register(s1);
struct Layer {
  Texture2D map;
  float4 read(float2 uv) { return map.Sample(smooth, uv); }
};

float4 main(float2 uv : TEXCOORD0) : SV_Target {
  Layer layer;
  layer.map = albedo;
  return layer.read(uv);
}
