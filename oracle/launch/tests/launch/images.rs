//! Textures, surfaces and samplers.

use warpsmith_launch::{AddressMode, Filter, Launch};

fn memory(ty: &str, count: u32, description: &str) -> String {
    format!("[[memory]]\nname = 'photo'\ntype = '{ty}'\nzeros = {count}\n{description}\n")
}

#[test]
fn a_description_is_written_as_it_was_read() {
    let texture = "texture = { size = [4, 2], channels = 2, layers = 1, levels = 3, filter = 'linear', \
        address = ['wrap', 'border'], normalized_values = true, normalized_coords = true }";
    let sampler = "[[sampler]]\nname = 'smooth'\nlevel_filter = 'linear'\nforce_unnormalized = true\n";
    let text = memory("u8", 22, texture) + sampler + "[[arg]]\ntype = 'u64'\nvalue = ['&photo', '&smooth']";
    let launch = Launch::parse(&text).unwrap();
    let image = launch.images["photo"];
    assert_eq!((image.geometry.to_string(), image.size_at(1)), ("a2d".to_owned(), [2, 1, 1]));
    assert_eq!(image.sampler.address, [AddressMode::Wrap, AddressMode::Border, AddressMode::Clamp]);
    assert_eq!(launch.samplers["smooth"].level_filter, Filter::Linear);
    assert_eq!(Launch::parse(&launch.to_string()).unwrap(), launch);
}

#[test]
fn what_no_driver_makes_is_refused() {
    for (ty, description, message) in [
        ("f32", "texture = { size = [3, 3] }", "this texture has 9 elements, and the memory has 4"),
        ("f32", "texture = { size = [4294967295, 4294967295, 4294967295], levels = 32 }", "and the memory has 4"),
        ("f64", "texture = { size = 4 }", "a texel is made of"),
        ("u8", "texture = { size = 4, filter = 'linear' }", "integers are filtered only with"),
        ("f32", "texture = { size = 4, normalized_values = true }", "is for integers of 8 or 16 bits"),
        ("f32", "texture = { size = [4, 1], cube = true }", "two equal sizes"),
        ("f32", "texture = { size = 2, levels = 3 }", "does not halve"),
        ("f32", "texture = { size = 4, layers = 0 }", "`layers` must be 1 or more"),
        ("f32", "texture = { size = 4, address = 'warp' }", "did you mean `wrap`?"),
        ("f32", "surface = { size = 4, filter = 'linear' }", "unknown key `filter`"),
        ("f32", "texture = { size = 4 }\nsurface = { size = 4 }", "not both"),
        ("f32", "[[sampler]]\nname = 'photo'", "used twice"),
    ] {
        let error = Launch::parse(&memory(ty, 4, description)).unwrap_err();
        assert!(error.message.contains(message), "{description}: {error}");
    }
}
