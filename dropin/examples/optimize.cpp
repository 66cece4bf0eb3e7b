// optimize IN.spv OUT.spv: does what `spirv-opt -O` does.

#include <fstream>
#include <iostream>
#include <spirv-tools/optimizer.hpp>

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: optimize IN.spv OUT.spv\n";
    return 2;
  }
  std::ifstream in(argv[1], std::ios::binary);
  std::vector<uint32_t> words;
  for (uint32_t word = 0; in.read(reinterpret_cast<char*>(&word), sizeof word);) {
    words.push_back(word);
  }

  spvtools::Optimizer optimizer(SPV_ENV_VULKAN_1_3);
  optimizer.SetMessageConsumer([](spv_message_level_t, const char*, const spv_position_t&,
                                  const char* message) { std::cerr << message << '\n'; });
  optimizer.RegisterPerformancePasses();
  if (!optimizer.Run(words.data(), words.size(), &words)) return 1;

  std::ofstream out(argv[2], std::ios::binary);
  out.write(reinterpret_cast<const char*>(words.data()),
            static_cast<std::streamsize>(words.size() * sizeof words[0]));
  return out.flush() ? 0 : 1;
}
