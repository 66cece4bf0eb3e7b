const SHADER: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/fill.spv"));

fn main() {
    println!("the optimized shader has {} bytes", SHADER.len());
}

#[test]
fn the_shader_is_optimized() {
    assert!((20..include_bytes!("../shaders/fill.spv").len()).contains(&SHADER.len()));
}
