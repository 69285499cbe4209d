//! Holds every foreign signature, layout and constant that the worker uses against NVIDIA's headers,
//! by turning what Rust believes of each into a `static_assert`.

#[path = "../../../src/cuda/nvshmem_abi.rs"]
mod nvshmem;

use std::any::type_name;
use std::fs;
use std::mem::offset_of;

use cudarc::driver::sys as driver;
use cudarc::nvrtc::sys as nvrtc;

use super::nvidia::{self, succeed};

/// `shape<T>` is a type's size, negated for a pointer; `Signature` lists a result's and arguments'.
const PRELUDE: &str = "
#include <cuda.h>
#include <nvrtc.h>
#include <nvshmem_host.h>
#include <type_traits>
#include <utility>
template <class T> constexpr int shape = std::is_floating_point_v<T> ? 999 : std::is_pointer_v<T> ? -int(sizeof(T)) : int(sizeof(T));
template <> constexpr int shape<void> = 0;
template <int... shapes> struct Signature {};
template <class R, class... A> Signature<shape<R>, shape<A>...> signature(R (*)(A...));
";

fn shape<T>() -> isize {
    size_of::<T>() as isize
        * if type_name::<T>().starts_with('*') {
            -1
        } else {
            1
        }
}

trait Signature {
    fn shapes() -> Vec<isize>;
}

macro_rules! signatures {
    (@fewer) => {};
    (@fewer $first:ident $($rest:ident)*) => { signatures!($($rest)*); };
    ($($argument:ident)*) => {
        impl<R, $($argument),*> Signature for unsafe fn($($argument),*) -> R {
            fn shapes() -> Vec<isize> {
                vec![shape::<R>(), $(shape::<$argument>()),*]
            }
        }
        impl<R, $($argument),*> Signature for unsafe extern "C" fn($($argument),*) -> R {
            fn shapes() -> Vec<isize> {
                vec![shape::<R>(), $(shape::<$argument>()),*]
            }
        }
        signatures!(@fewer $($argument)*);
    };
}

signatures!(A B C D E F G H I J K);

fn signature<F: Signature>(name: &str, _: Option<F>) -> String {
    let shapes = F::shapes()
        .iter()
        .map(isize::to_string)
        .collect::<Vec<_>>()
        .join(", ");
    format!("std::is_same_v<decltype(signature({name})), Signature<{shapes}>>")
}

/// cudarc's functions, each with a `_` for each argument.
macro_rules! functions {
    ($module:ident: $($name:ident($($argument:tt),*))*) => {
        [$(signature(stringify!($name), Some($module::$name as unsafe fn($($argument),*) -> _))),*]
    };
}

macro_rules! function_types {
    ($($name:ident)*) => { [$(signature(stringify!($name), None::<nvshmem::$name>)),*] };
}

macro_rules! layouts {
    ($($module:ident::$name:ident { $($field:ident),* })*) => {[$(
        format!("sizeof({}) == {}", stringify!($name), size_of::<$module::$name>()),
        format!("alignof({}) == {}", stringify!($name), align_of::<$module::$name>()),
        $(format!(
            "offsetof({}, {}) == {}", stringify!($name), stringify!($field), offset_of!($module::$name, $field)
        ),)*
    )*]};
}

macro_rules! constants {
    ($($module:ident::$kind:ident { $($name:ident),* })*) => {
        [$($(format!("{} == {}", stringify!($name), $module::$kind::$name as u32),)*)*]
    };
}

fn beliefs() -> Vec<String> {
    let driver = functions! { driver:
        cuInit(_) cuGetErrorString(_, _) cuDriverGetVersion(_) cuDeviceGetCount(_) cuDeviceGet(_, _)
        cuDeviceGetName(_, _, _) cuDeviceGetUuid_v2(_, _) cuDeviceTotalMem_v2(_, _)
        cuDeviceGetAttribute(_, _, _) cuDevicePrimaryCtxSetFlags_v2(_, _)
        cuDevicePrimaryCtxRetain(_, _) cuCtxSetCurrent(_) cuMemGetInfo_v2(_, _) cuMemAlloc_v2(_, _)
        cuMemFree_v2(_) cuMemHostAlloc(_, _, _) cuMemFreeHost(_) cuIpcGetMemHandle(_, _)
        cuIpcOpenMemHandle_v2(_, _, _) cuIpcCloseMemHandle(_) cuMemcpyAsync(_, _, _, _)
        cuMemsetD8Async(_, _, _, _) cuStreamCreateWithPriority(_, _, _) cuStreamWaitEvent(_, _, _)
        cuStreamSynchronize(_) cuStreamDestroy_v2(_) cuEventCreate(_, _) cuEventRecord(_, _)
        cuEventDestroy_v2(_) cuModuleLoadData(_, _) cuModuleGetFunction(_, _, _) cuModuleUnload(_)
        cuLaunchKernel(_, _, _, _, _, _, _, _, _, _, _)
    };
    let nvrtc = functions! { nvrtc:
        nvrtcVersion(_, _) nvrtcCreateProgram(_, _, _, _, _, _) nvrtcCompileProgram(_, _, _)
        nvrtcGetProgramLogSize(_, _) nvrtcGetProgramLog(_, _) nvrtcGetCUBINSize(_, _)
        nvrtcGetCUBIN(_, _) nvrtcDestroyProgram(_)
    };
    let nvshmem = function_types! {
        nvshmemx_vendor_get_version_info nvshmemx_get_uniqueid nvshmemx_hostlib_init_attr
        nvshmemx_hostlib_finalize nvshmem_malloc nvshmem_free nvshmemx_putmem_on_stream
        nvshmemx_barrier_all_on_stream
    };
    let layouts = layouts! {
        driver::CUuuid { bytes }
        driver::CUipcMemHandle { reserved }
        nvshmem::nvshmemx_uniqueid_t { version, internal }
        nvshmem::nvshmemx_uniqueid_args_t { version, id, myrank, nranks }
        nvshmem::nvshmemx_init_args_t { version, uid_args, content }
        nvshmem::nvshmemx_init_attr_t { version, mpi_comm, args }
    };
    let constants = constants! {
        driver::CUresult { CUDA_SUCCESS, CUDA_ERROR_NO_DEVICE }
        driver::CUctx_flags { CU_CTX_SCHED_YIELD }
        driver::CUstream_flags { CU_STREAM_NON_BLOCKING }
        driver::CUevent_flags { CU_EVENT_DISABLE_TIMING }
        driver::CUipcMem_flags { CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS }
        driver::CUdevice_attribute {
            CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR
        }
        nvrtc::nvrtcResult { NVRTC_SUCCESS }
    };
    let version = nvshmem::version_of::<nvshmem::nvshmemx_uniqueid_t>();
    let others = [
        format!(
            "NVSHMEMX_INIT_WITH_UNIQUEID == {}",
            nvshmem::NVSHMEMX_INIT_WITH_UNIQUEID
        ),
        format!("nvshmemx_uniqueid_t NVSHMEMX_UNIQUEID_INITIALIZER.version == {version}"),
    ];
    [&driver[..], &nvrtc, &nvshmem, &layouts, &constants, &others].concat()
}

#[test]
fn what_rust_believes_holds_in_nvidias_headers() {
    let assertions: String = beliefs()
        .iter()
        .map(|belief| format!("static_assert({belief});\n"))
        .collect();
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("beliefs.cpp");
    fs::write(&file, PRELUDE.to_owned() + &assertions).unwrap();
    succeed(nvidia::compiler().arg("-fsyntax-only").arg(file));
}

#[test]
fn every_foreign_name_in_the_worker_is_among_them() {
    fn words(text: &str) -> impl Iterator<Item = &str> {
        text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
    }
    let is_foreign = |word: &&str| {
        let after = |prefix| {
            word.strip_prefix(prefix)
                .and_then(|rest: &str| rest.chars().next())
        };
        ["cu", "nvrtc"]
            .into_iter()
            .filter_map(after)
            .any(|next| next.is_ascii_uppercase())
            || ["CU_", "CUDA_ERROR", "nvshmem_", "nvshmemx_", "NVSHMEMX_"]
                .into_iter()
                .any(|prefix| after(prefix).is_some())
    };
    let listed = beliefs().join(" ") + " nvrtcResult nvshmem_abi nvshmem_host";
    for entry in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/src/cuda")).unwrap() {
        for name in words(&fs::read_to_string(entry.unwrap().path()).unwrap()).filter(is_foreign) {
            assert!(
                words(&listed).any(|word| word == name),
                "`{name}` is not checked"
            );
        }
    }
}
