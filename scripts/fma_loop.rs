//! What the kernel of `bench_kernels.py` computes, as a plain scalar loop.
//!
//!     fma_loop STEPS INPUT OUTPUT

use std::{env, fs, io, time::Instant};

fn main() -> io::Result<()> {
    let arguments: Vec<String> = env::args().collect();
    let steps: u32 = arguments[1].parse().map_err(io::Error::other)?;
    let mut bytes = fs::read(&arguments[2])?;
    let start = Instant::now();
    for element in bytes.as_chunks_mut::<4>().0 {
        let x = f32::from_le_bytes(*element);
        let sum = (0..steps).fold(x, |sum, step| sum.mul_add(x, step as f32));
        *element = sum.to_le_bytes();
    }
    println!("{}", start.elapsed().as_secs_f64());
    fs::write(&arguments[3], bytes)
}
