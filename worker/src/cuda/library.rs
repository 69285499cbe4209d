//! Declares the functions of a library that is loaded at run time.

/// Declares `Functions`, which has a method for each listed function of a C library.
///
/// The tests define a macro of the same name, which checks each signature against NVIDIA's headers.
macro_rules! functions {
    ($(fn $name:ident($($argument:ident: $type:ty),* $(,)?) $(-> $result:ty)?;)*) => {
        #[allow(non_snake_case)]
        pub struct Functions {
            $($name: unsafe extern "C" fn($($type),*) $(-> $result)?,)*
            _library: libloading::os::unix::Library,
        }

        #[allow(non_snake_case, unsafe_code, clippy::too_many_arguments)]
        impl Functions {
            /// Loads `file`, and finds every function in it.
            ///
            /// # Safety
            /// `file` names the library whose functions are listed.
            pub unsafe fn load(file: &str, flags: std::ffi::c_int) -> Result<Self, libloading::Error> {
                // SAFETY: the caller names the right library, and `Self` keeps it loaded.
                unsafe {
                    let library = libloading::os::unix::Library::open(Some(file), flags)?;
                    Ok(Self { $($name: *library.get(stringify!($name))?,)* _library: library })
                }
            }

            $(
                /// # Safety
                /// The call meets the conditions that NVIDIA documents for this function.
                pub unsafe fn $name(&self, $($argument: $type),*) $(-> $result)? {
                    // SAFETY: the caller meets the function's conditions.
                    unsafe { (self.$name)($($argument),*) }
                }
            )*
        }
    };
}

pub(super) use functions;

/// The loader's own words for why a library did not load, such as the file that it missed.
pub fn cause_of(error: &libloading::Error) -> String {
    std::error::Error::source(error)
        .unwrap_or(error)
        .to_string()
}
