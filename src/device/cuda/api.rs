//! Owned handles on the driver's objects.
//!
//! They go through cudarc's raw calls, since its safe layer defers errors to later calls, pins memory write-combined
//! and needs a 12.8 driver to time events. A thread must [`Context::bind`] before it uses any of them.

use std::ffi::{CString, c_void};
use std::ptr::null_mut;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bytemuck::Pod;
use cudarc::driver::sys::{self, CUdevice_attribute, CUfunction_attribute, CUresult};

use super::driver::{self, check, fetch};
use crate::device::{Fault, FaultClass, FaultKind, Gpu};

const NOT_READY: u32 = 600;

/// The bounds of the sleep between two looks at an event. It grows with the wait, so it never adds much to it.
const POLL: [Duration; 2] = [Duration::from_micros(10), Duration::from_micros(500)];

type ElapsedTime = unsafe extern "C" fn(*mut f32, sys::CUevent, sys::CUevent) -> CUresult;

/// A card's primary context, which ends when the last of its objects is dropped.
pub struct Context {
    device: sys::CUdevice,
    raw: sys::CUcontext,
    multiprocessors: u32,
    elapsed_time: ElapsedTime,
}

pub struct Memory {
    context: Arc<Context>,
    pub address: u64,
    pub bytes: usize,
}

/// Page-locked, cacheable host memory, which the card can write to while the host does other things.
pub struct Pinned {
    context: Arc<Context>,
    start: *mut c_void,
    pub bytes: usize,
}

pub struct Stream {
    context: Arc<Context>,
    raw: sys::CUstream,
}

pub struct Event {
    context: Arc<Context>,
    raw: sys::CUevent,
}

struct Module {
    context: Arc<Context>,
    raw: sys::CUmodule,
}

/// A kernel that loops over its work, and so is launched with as many blocks as the card runs at once.
pub struct Kernel {
    _module: Module,
    raw: sys::CUfunction,
    pub blocks: u32,
    threads: u32,
    pub registers: u32,
    pub local_bytes: u32,
}

macro_rules! shared_between_threads {
    ($($handle:ty),*) => {$(
        // SAFETY: the driver's handles may be used from any thread that has bound their context.
        unsafe impl Send for $handle {}
        // SAFETY: the driver does its own locking.
        unsafe impl Sync for $handle {}
    )*};
}
shared_between_threads!(Context, Pinned, Stream, Event, Module, Kernel);

macro_rules! freed_by {
    ($($handle:ty: $call:ident($field:ident)),*) => {$(
        impl Drop for $handle {
            fn drop(&mut self) {
                // A failure here repeats an earlier fault, and what it leaves goes with the context.
                if self.context.bind().is_ok() {
                    // SAFETY: this value owns the handle.
                    unsafe { sys::$call(self.$field) };
                }
            }
        }
    )*};
}
freed_by!(
    Memory: cuMemFree_v2(address),
    Pinned: cuMemFreeHost(start),
    Stream: cuStreamDestroy_v2(raw),
    Event: cuEventDestroy_v2(raw),
    Module: cuModuleUnload(raw)
);

impl Context {
    pub fn open(gpu: &Gpu) -> Result<Arc<Self>, Fault> {
        let visible = driver::list_gpus()?.into_iter().find(|visible| visible.uuid == gpu.uuid);
        let device = driver::handle(visible.ok_or_else(|| Fault::cuda(driver::NO_DEVICE))?.index as i32)?;
        let multiprocessors = driver::attribute(device, CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?;
        // SAFETY: the type is that of the call, whose first version every driver has.
        let elapsed_time = *unsafe { sys::culib().get::<ElapsedTime>(b"cuEventElapsedTime") }
            .map_err(|error| Fault::unusable(error.to_string()))?;
        // SAFETY: the pointer is valid.
        let raw = fetch(|raw| unsafe { sys::cuDevicePrimaryCtxRetain(raw, device) }).map_err(|fault| {
            if fault.code != Some(driver::OUT_OF_MEMORY) {
                return fault;
            }
            Fault { kind: FaultKind::Busy, class: FaultClass::Busy, ..fault.with_detail("its memory is taken") }
        })?;
        let context = Arc::new(Self { device, raw, multiprocessors, elapsed_time });
        context.bind()?;
        Ok(context)
    }

    pub fn bind(&self) -> Result<(), Fault> {
        // SAFETY: the context is retained.
        check(unsafe { sys::cuCtxSetCurrent(self.raw) })
    }

    /// Leaves this thread with no context, so that the driver refuses its next call.
    pub fn unbind(&self) -> Result<(), Fault> {
        // SAFETY: a null context is allowed.
        check(unsafe { sys::cuCtxSetCurrent(null_mut()) })
    }

    pub fn free_bytes(&self) -> Result<usize, Fault> {
        // SAFETY: both pointers are valid.
        fetch(|free| unsafe { sys::cuMemGetInfo_v2(free, &mut 0) })
    }

    pub fn allocate(self: &Arc<Self>, bytes: usize) -> Result<Memory, Fault> {
        // SAFETY: the pointer is valid.
        let address = fetch(|address| unsafe { sys::cuMemAlloc_v2(address, bytes) })?;
        Ok(Memory { context: Arc::clone(self), address, bytes })
    }

    pub fn pin(self: &Arc<Self>, bytes: usize) -> Result<Pinned, Fault> {
        // SAFETY: the pointer is valid.
        let start = fetch(|start| unsafe { sys::cuMemHostAlloc(start, bytes, 0) })?;
        Ok(Pinned { context: Arc::clone(self), start, bytes })
    }

    pub fn stream(self: &Arc<Self>) -> Result<Stream, Fault> {
        // SAFETY: the pointer is valid.
        let raw = fetch(|raw| unsafe { sys::cuStreamCreate(raw, sys::CUstream_flags::CU_STREAM_NON_BLOCKING as u32) })?;
        Ok(Stream { context: Arc::clone(self), raw })
    }

    /// Loads a CUBIN or PTX, and prepares its kernel of this name for blocks as large as its launch bounds.
    pub fn kernel(self: &Arc<Self>, cubin: &[u8], name: &str) -> Result<Kernel, Fault> {
        // SAFETY: the image is a whole one from NVRTC, and the driver copies it.
        let raw = fetch(|raw| unsafe { sys::cuModuleLoadData(raw, cubin.as_ptr().cast()) })?;
        let module = Module { context: Arc::clone(self), raw };
        let name = CString::new(name).expect("kernel names hold no NUL");
        // SAFETY: in each call the pointers are valid and the module is loaded.
        unsafe {
            let raw = fetch(|raw| sys::cuModuleGetFunction(raw, module.raw, name.as_ptr()))?;
            let attribute = |which| fetch(|value| sys::cuFuncGetAttribute(value, which, raw));
            let threads = attribute(CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?;
            let resident = fetch(|count| sys::cuOccupancyMaxActiveBlocksPerMultiprocessor(count, raw, threads, 0))?;
            Ok(Kernel {
                _module: module,
                raw,
                blocks: resident.max(1) as u32 * self.multiprocessors,
                threads: threads as u32,
                registers: attribute(CUfunction_attribute::CU_FUNC_ATTRIBUTE_NUM_REGS)? as u32,
                local_bytes: attribute(CUfunction_attribute::CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)? as u32,
            })
        }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: this matches the retain in `open`, and no object of the context is left.
        unsafe { sys::cuDevicePrimaryCtxRelease_v2(self.device) };
    }
}

impl Stream {
    /// Returns once the bytes are on the card.
    pub fn upload(&self, to: &Memory, offset: usize, bytes: &[u8]) -> Result<(), Fault> {
        assert!(offset + bytes.len() <= to.bytes);
        let address = to.address + offset as u64;
        // SAFETY: both ranges are valid, and stay so until the copy has ended.
        check(unsafe { sys::cuMemcpyHtoDAsync_v2(address, bytes.as_ptr().cast(), bytes.len(), self.raw) })?;
        self.synchronize()
    }

    /// # Safety
    /// Both buffers must live, and `to` stay unread, until the stream has done the copy.
    pub unsafe fn download(&self, to: &mut Pinned, from: &Memory, bytes: usize) -> Result<(), Fault> {
        assert!(bytes <= to.bytes && bytes <= from.bytes);
        // SAFETY: the ranges are valid, for as long as the caller promises.
        check(unsafe { sys::cuMemcpyDtoHAsync_v2(to.start, from.address, bytes, self.raw) })
    }

    /// # Safety
    /// `argument` must be the kernel's one argument, and the memory it refers to must live until the kernel ends.
    pub unsafe fn launch<T: Pod>(&self, kernel: &Kernel, argument: &T) -> Result<(), Fault> {
        let mut arguments = [std::ptr::from_ref(argument).cast_mut().cast()];
        let (blocks, threads, arguments) = (kernel.blocks, kernel.threads, arguments.as_mut_ptr());
        // SAFETY: the driver copies the argument before it returns.
        check(unsafe {
            sys::cuLaunchKernel(kernel.raw, blocks, 1, 1, threads, 1, 1, 0, self.raw, arguments, null_mut())
        })
    }

    /// An event that happens when the work queued so far has ended.
    pub fn mark(&self) -> Result<Event, Fault> {
        // SAFETY: the pointer is valid.
        let raw = fetch(|raw| unsafe { sys::cuEventCreate(raw, 0) })?;
        let event = Event { context: Arc::clone(&self.context), raw };
        // SAFETY: both handles are alive.
        check(unsafe { sys::cuEventRecord(raw, self.raw) }).map(|()| event)
    }

    /// Holds back later work until the event has happened.
    pub fn follow(&self, event: &Event) -> Result<(), Fault> {
        // SAFETY: both handles are alive, and the driver lets an event be destroyed while it is awaited.
        check(unsafe { sys::cuStreamWaitEvent(self.raw, event.raw, 0) })
    }

    pub fn synchronize(&self) -> Result<(), Fault> {
        // SAFETY: the handle is alive.
        check(unsafe { sys::cuStreamSynchronize(self.raw) })
    }
}

impl Event {
    /// Polls, because the driver's own wait spins on a core.
    pub fn wait(&self) -> Result<(), Fault> {
        let started = Instant::now();
        loop {
            // SAFETY: the handle is alive.
            match unsafe { sys::cuEventQuery(self.raw) } {
                result if result as u32 == NOT_READY => {
                    std::thread::sleep((started.elapsed() / 16).clamp(POLL[0], POLL[1]))
                }
                result => return check(result),
            }
        }
    }

    /// Negative if this event came first. Both must have happened.
    pub fn seconds_since(&self, earlier: &Self) -> Result<f64, Fault> {
        // SAFETY: the pointer is valid and both handles are alive.
        let milliseconds = fetch(|time| unsafe { (self.context.elapsed_time)(time, earlier.raw, self.raw) })?;
        Ok(f64::from(milliseconds) / 1e3)
    }
}

impl Pinned {
    /// Where a kernel finds it: with unified addressing, which 64-bit Linux always has, where the host does.
    pub fn address(&self) -> u64 {
        self.start as u64
    }

    /// Its first four bytes, which a running kernel may be writing.
    pub fn latest_u32(&self) -> u32 {
        assert!(size_of::<u32>() <= self.bytes);
        // SAFETY: the memory is page-aligned and large enough, and a kernel writes an aligned word at once.
        unsafe { self.start.cast::<u32>().read_volatile() }
    }

    /// The first `count` words, which a finished download has filled.
    pub fn words(&self, count: usize) -> &[u64] {
        assert!(count * size_of::<u64>() <= self.bytes);
        // SAFETY: the memory is page-aligned and large enough, and `download` rules out a copy in progress.
        unsafe { std::slice::from_raw_parts(self.start.cast(), count) }
    }
}
