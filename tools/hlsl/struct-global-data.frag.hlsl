// A global struct mixes resources with data.
// Refused: layer.tint
struct Layer { Texture2D map; SamplerState filter; float4 tint; };
Layer layer;
float4 read(Layer from, float2 uv) { return from.tint * from.map.Sample(from.filter, uv); }

float4 main(float2 uv : TEXCOORD0) : SV_Target {
  return read(layer, uv);
}
