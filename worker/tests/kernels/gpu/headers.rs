//! Checks every foreign signature, layout and constant that the worker uses against NVIDIA's headers,
//! by turning what Rust believes of each into a `static_assert`.

#[path = "../../../src/cuda/driver_abi.rs"]
mod driver_abi;
#[path = "../../../src/cuda/nvrtc_abi.rs"]
mod nvrtc_abi;
#[path = "../../../src/cuda/nvshmem_abi.rs"]
mod nvshmem;

/// Takes the place of the worker's module of this name, for the three files above.
mod library {
    /// Declares `signatures`, which gives a C++ condition for each function in the list.
    macro_rules! functions {
        ($(fn $name:ident($($argument:ident: $type:ty),* $(,)?) $(-> $result:ty)?;)*) => {
            pub fn signatures() -> Vec<String> {
                vec![$(super::signature(
                    stringify!($name),
                    &[super::shape::<super::library::result_type!($($result)?)>(), $(super::shape::<$type>()),*],
                )),*]
            }
        };
    }

    macro_rules! result_type {
        () => {
            ()
        };
        ($result:ty) => {
            $result
        };
    }

    pub(super) use {functions, result_type};
}

use std::any::type_name;
use std::fs;
use std::mem::offset_of;

use cudarc::driver::sys as driver;
use cudarc::nvrtc::sys as nvrtc;

use super::nvidia;
use crate::support::succeed;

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

/// A type's size, negated for a pointer, as `shape` in the prelude gives it.
fn shape<T>() -> isize {
    let size = size_of::<T>() as isize;
    let is_pointer = type_name::<T>().starts_with('*');
    if is_pointer { -size } else { size }
}

/// The condition that a function's result and arguments have these shapes.
fn signature(name: &str, shapes: &[isize]) -> String {
    let shapes: Vec<_> = shapes.iter().map(isize::to_string).collect();
    let shapes = shapes.join(", ");
    format!("std::is_same_v<decltype(signature({name})), Signature<{shapes}>>")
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

/// All that the worker assumes of NVIDIA's libraries, as C++ conditions.
fn beliefs() -> Vec<String> {
    let functions = [
        driver_abi::signatures(),
        nvrtc_abi::signatures(),
        nvshmem::signatures(),
    ]
    .concat();
    let layouts = layouts! {
        driver::CUuuid { bytes }
        driver::CUipcMemHandle { reserved }
        nvshmem::nvshmemx_uniqueid_t { version, internal }
        nvshmem::nvshmemx_uniqueid_args_t { version, id, myrank, nranks }
        nvshmem::nvshmemx_init_args_t { version, uid_args, content }
        nvshmem::nvshmemx_init_attr_t { version, mpi_comm, args }
    };
    let constants = constants! {
        driver::CUresult { CUDA_SUCCESS, CUDA_ERROR_NO_DEVICE, CUDA_ERROR_STUB_LIBRARY }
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
    [&functions[..], &layouts, &constants, &others].concat()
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
    let listed = beliefs().join(" ") + " nvrtcResult nvrtcProgram nvshmem_abi nvshmem_host";
    for entry in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/src/cuda")).unwrap() {
        for name in words(&fs::read_to_string(entry.unwrap().path()).unwrap()).filter(is_foreign) {
            assert!(
                words(&listed).any(|word| word == name),
                "`{name}` is not checked"
            );
        }
    }
}
