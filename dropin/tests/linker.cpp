// Link and its options.

#include "support.hpp"

using namespace spvtools;

namespace {

// A module that declares or defines `void f(pointee*)`.
Words Module(bool defines, const std::string& pointee, spv_target_env env = SPV_ENV_UNIVERSAL_1_0) {
  return Assemble(
      std::string("OpCapability Addresses OpCapability Kernel OpCapability Linkage"
                  " OpMemoryModel Physical64 OpenCL OpDecorate %f LinkageAttributes \"wanted\" ") +
          (defines ? "Export" : "Import") + " %void = OpTypeVoid %t = " + pointee +
          " %p = OpTypePointer CrossWorkgroup %t %fn = OpTypeFunction %void %p"
          " %f = OpFunction %void None %fn %x = OpFunctionParameter %p " +
          (defines ? "%entry = OpLabel OpReturn" : "") + " OpFunctionEnd",
      env);
}

void TestFunctionVariants(const Context& context, const Words& module) {
  LinkerOptions targets, architectures, capabilities;
  targets.SetFnVarTargetsCsv("a");
  architectures.SetFnVarArchitecturesCsv("b");
  capabilities.SetHasFnVarCapabilities(true);
  CHECK(targets.GetFnVarTargetsCsv() == "a" && architectures.GetFnVarArchitecturesCsv() == "b");
  CHECK(capabilities.GetHasFnVarCapabilities());
  Words linked;
  for (const LinkerOptions& options : {targets, architectures, capabilities}) {
    CHECK(Link(context, {module}, &linked, options) == SPV_ERROR_FNVAR);
  }
}

}  // namespace

void TestLinker() {
  std::string heard;
  Context context(SPV_ENV_UNIVERSAL_1_3);
  context.SetMessageConsumer(Into(&heard));
  const Words user = Module(false, "OpTypeInt 32 0"), library = Module(true, "OpTypeInt 32 0");

  Words linked = user;
  const uint32_t* const starts[] = {linked.data(), library.data()};
  const size_t sizes[] = {linked.size(), library.size()};
  CHECK(Link(context, starts, sizes, 2, &linked) == SPV_SUCCESS && heard.empty());
  CHECK(Shows(linked, "OpReturn") && !Shows(linked, "LinkageAttributes"));

  LinkerOptions options;
  options.SetInFiles({"user.spv"});
  const Words before = linked;
  CHECK(Link(context, {user}, &linked, options) == SPV_ERROR_INVALID_BINARY && linked == before);
  CHECK(Has(heard, "wanted") && Has(heard, options.GetInFiles().at(0)));
  CHECK(Link(context, {}, &linked) == SPV_ERROR_INVALID_BINARY);

  options.SetAllowPartialLinkage(true);
  CHECK(!Link(context, {user}, &linked, options) && Shows(linked, "Import"));
  options.SetCreateLibrary(true);
  options.SetVerifyIds(true);
  CHECK(!Link(context, {user, library}, &linked, options) && Shows(linked, "Export"));

  const Words newer = Module(true, "OpTypeInt 32 0", SPV_ENV_UNIVERSAL_1_2);
  CHECK(Link(context, {user, newer}, &linked, options) != SPV_SUCCESS);
  options.SetUseHighestVersion(true);
  CHECK(!Link(context, {user, newer}, &linked, options) && linked[1] == 0x10200);

  const Words of_floats = Module(true, "OpTypeFloat 32");
  CHECK(Link(context, {user, of_floats}, &linked, options) != SPV_SUCCESS);
  options.SetAllowPtrTypeMismatch(true);
  CHECK(!Link(context, {user, of_floats}, &linked, options));

  CHECK(options.GetAllowPartialLinkage() && options.GetCreateLibrary() && options.GetVerifyIds());
  CHECK(options.GetUseHighestVersion() && options.GetAllowPtrTypeMismatch());
  TestFunctionVariants(context, library);
}
