// Nested unrolled loops over an array of structs of resources.
Texture2D albedo : register(t0);
SamplerState smooth : register(s1);
Texture2D detail : register(t2);
struct Layer { Texture2D map; SamplerState filter; float scale; };
float4 shade(Layer layer, float2 uv) { return layer.map.Sample(layer.filter, uv * layer.scale); }

float4 main(float2 uv : TEXCOORD0) : SV_Target {
  Layer layers[2] = { { albedo, smooth, 1 }, { detail, smooth, 2 } };
  float4 sum = 0;
  [unroll] for (int i = 0; i < 2; i++)
    [unroll] for (int j = 0; j <= i; j++) sum += shade(layers[j], uv + i);
  return sum;
}
