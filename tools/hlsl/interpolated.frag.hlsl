// An input is evaluated at a sample after passing through a struct and a swizzle.
struct Varyings { float2 uv : TEXCOORD0; float4 colour : COLOR0; };

float4 main(Varyings input) : SV_Target {
  return EvaluateAttributeAtSample(input.colour, 1) + EvaluateAttributeSnapped(input.uv.yx, int2(1, 2)).xyxy;
}
