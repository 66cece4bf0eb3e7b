# PKG_CONFIG_PATH=PREFIX/lib/pkgconfig make
source := $(dir $(MAKEFILE_LIST))../optimize.cpp

optimize: $(source)
	$(CXX) $(CXXFLAGS) $< -o $@ $$(pkg-config --cflags --libs 'SPIRV-Tools >= 2026.4') \
		-Wl,-rpath,$$(pkg-config --variable=libdir SPIRV-Tools)
