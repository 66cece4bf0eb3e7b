// A byte address buffer as a parameter, with an atomic.
RWByteAddressBuffer bytes : register(u0);
void add(RWByteAddressBuffer to, uint at) {
  uint old;
  to.InterlockedAdd(at, to.Load(at + 16), old);
}

[numthreads(4, 1, 1)]
void main(uint3 id : SV_DispatchThreadID) {
  add(bytes, 4 * id.x);
}
