// A buffer with a counter as a parameter.
AppendStructuredBuffer<uint> list : register(u0);
void push(AppendStructuredBuffer<uint> to, uint value) { to.Append(value); }

[numthreads(4, 1, 1)]
void main(uint3 id : SV_DispatchThreadID) {
  push(list, id.x);
}
