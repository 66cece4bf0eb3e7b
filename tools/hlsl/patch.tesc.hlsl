// A hull shader's patch function reads a texture through a parameter.
Texture2D density : register(t0);
struct Point { float4 position : POSITION; };
struct Factors { float edges[3] : SV_TessFactor; float inside : SV_InsideTessFactor; };
float level(Texture2D map, float4 at) { return map.Load(int3(at.xy, 0)).r; }

Factors factors(InputPatch<Point, 3> points) {
  Factors result;
  [unroll] for (int i = 0; i < 3; i++) result.edges[i] = level(density, points[i].position);
  result.inside = result.edges[0];
  return result;
}

[domain("tri")] [partitioning("integer")] [outputtopology("triangle_cw")]
[outputcontrolpoints(3)] [patchconstantfunc("factors")]
Point main(InputPatch<Point, 3> points, uint id : SV_OutputControlPointID) {
  return points[id];
}
