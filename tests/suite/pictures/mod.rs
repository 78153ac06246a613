//! What is rendered: light, materials, cameras, passes and the files that hold them.

mod adaptive;
mod camera;
mod closed_form;
mod denoise;
mod faces;
mod far;
mod glass;
mod kernels;
mod light_transport;
mod materials;
mod outputs;
mod passes;
mod textures;
mod visibility;
