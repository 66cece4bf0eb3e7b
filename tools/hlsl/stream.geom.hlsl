// A geometry shader hands its output stream and a texture to a function.
Texture2D heights : register(t0);
struct Vertex { float4 position : SV_Position; };
void emit(inout TriangleStream<Vertex> stream, Texture2D map, Vertex vertex) {
  vertex.position.y += map.Load(int3(vertex.position.xz, 0)).r;
  stream.Append(vertex);
}

[maxvertexcount(3)]
void main(triangle Vertex input[3], inout TriangleStream<Vertex> stream) {
  for (int i = 0; i < 3; i++) emit(stream, heights, input[i]);
}
