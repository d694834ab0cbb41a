//! Elements that a launch file does not list, and the floats of eight bits.

use std::fs;

use warpsmith_launch::*;

/// As NumPy writes one.
fn npy(descr: &str, is_fortran: bool, shape: &str, bytes: &[u8]) -> Vec<u8> {
    let order = if is_fortran { "True" } else { "False" };
    let header = format!("{:117}\n", format!("{{'descr': {descr}, 'fortran_order': {order}, 'shape': {shape}, }}"));
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), bytes].concat()
}

fn read(text: &str, files: &[(impl AsRef<str>, Vec<u8>)], seed: u64) -> Result<Launch, ParseError> {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, bytes)| fs::write(folder.path().join(name.as_ref()), bytes).unwrap());
    let mut options = RunOptions::default();
    options.seed = seed;
    Launch::parse_file(text, &folder.path().join("case.toml"), &options)
}

fn argument(keys: &str, file: Vec<u8>, seed: u64) -> Result<Buffer, String> {
    let launch = read(&format!("[[arg]]\n{keys}"), &[("a.npy", file)], seed).map_err(|error| error.message)?;
    Ok(launch.buffers().next().unwrap().1.clone())
}

fn bits(buffer: &Buffer) -> Vec<u64> {
    buffer.contents.listed().iter().map(|it| if let Element::Bits(bits) = it { *bits } else { panic!() }).collect()
}

#[test]
fn an_array_means_the_same_however_it_was_saved() {
    let files = [
        npy("'<i2'", false, "(2, 3)", &[1, 0, 2, 0, 3, 0, 4, 0, 5, 0, 6, 0]),
        npy("'>i2'", false, "(6,)", &[0, 1, 0, 2, 0, 3, 0, 4, 0, 5, 0, 6]),
        npy("'<i2'", true, "(2, 3)", &[1, 0, 4, 0, 2, 0, 5, 0, 3, 0, 6, 0]),
    ];
    for file in files {
        assert_eq!(argument("file = 'a.npy'", file, 0), Ok(Buffer::from_bits(ElementType::I16, 1..=6)));
    }
    let raw = argument("file = 'a.npy'\ntype = 'bf16'", npy("'<V2'", false, "()", &[0x80, 0x3f]), 0);
    assert_eq!(raw, Ok(Buffer::from_bits(ElementType::Bf16, [0x3f80])));
    let complex = argument("file = 'a.npy'", npy("'<c8'", false, "(1,)", &[1, 0, 0, 0, 2, 0, 0, 0]), 0);
    assert_eq!(complex, Ok(Buffer::from_bits(ElementType::F32, [1, 2])));
    let expected = argument("zeros = 2\nexpect_file = 'a.npy'", npy("'|b1'", false, "(2,)", &[1, 0]), 0).unwrap();
    assert_eq!((expected.ty, expected.expect.unwrap().elements), (ElementType::U8, vec![Some(1), Some(0)]));
}

#[test]
fn each_mistake_is_named() {
    let floats = || npy("'<f4'", false, "(2,)", &[0; 8]);
    let nested = format!("{}{}", "[".repeat(1000), "]".repeat(1000));
    let cases = [
        ("file = 'b.npy'", floats(), "b.npy: No such file"),
        ("file = '.'", floats(), "it is not a plain file"),
        ("file = 'a.npy'", b"1.0, 2.0".into(), "it is not a .npy file"),
        ("file = 'a.npy'", npy("'<f4'", false, "(3,)", &[0; 8]), "its header promises 12 bytes, and 8 follow"),
        ("file = 'a.npy'", npy("'<U1'", false, "(2,)", &[0; 8]), "not plain numbers"),
        ("file = 'a.npy'", npy(&nested, false, "(2,)", &[0; 8]), "not plain numbers"),
        ("file = 'a.npy'\ntype = 'i32'", floats(), "this file holds f32, and the type is i32"),
        ("zeros = 3\nexpect_file = 'a.npy'", floats(), "`expect` has 2 elements, and the buffer has 3"),
        ("file = 'a.npy'\nrange = [0, 1]", floats(), "`range` goes with `random`"),
        ("type = 'f32'\nrandom = 1\nrange = [1, 0]", floats(), "the lesser first"),
        ("type = 'f32'\nrandom = 1\nrange = [0, inf]", floats(), "two finite numbers"),
        ("type = 'f64'\nrandom = 9223372036854775807", floats(), "--max-memory"),
        ("type = 'e4m3'\nbuffer = [465]", floats(), "this number does not fit in e4m3"),
    ];
    for (keys, file, wanted) in cases {
        let message = argument(keys, file, 0).unwrap_err();
        assert!(message.contains(wanted), "{message}");
    }
    assert!(Launch::parse("[[arg]]\nfile = 'a.npy'").unwrap_err().message.contains("itself a file"));
}

#[test]
fn random_elements_fill_their_range_and_follow_the_seed() {
    let random = |keys: &str, seed| argument(&format!("random = 2000\n{keys}"), Vec::new(), seed).unwrap();
    let mut integers = bits(&random("type = 'i8'\nrange = [-2, 1]", 0));
    integers.sort_unstable();
    integers.dedup();
    assert_eq!(integers, [0, 1, 0xfe, 0xff]);
    let halves = random("type = 'f16'\nrange = [2, 3]", 0);
    let values: Vec<f64> = bits(&halves).into_iter().map(|bits| ElementType::F16.to_float(bits).unwrap()).collect();
    assert!(values.iter().all(|value| (2.0..=3.0).contains(value)));
    assert!((values.iter().sum::<f64>() / 2000.0 - 2.5).abs() < 0.05);
    assert!(halves != random("type = 'f16'\nrange = [2, 3]", 1));
    // A stored launch counts on these. They are the first outputs of the reference PCG64 for the state 42 and the stream 54.
    let others = "[[arg]]\ntype = 'u8'\nrandom = 1\n".repeat(54);
    let launch = read(&format!("{others}[[arg]]\ntype = 'u64'\nrandom = 2"), &[("a.npy", Vec::new())], 42).unwrap();
    assert_eq!(bits(launch.buffers().last().unwrap().1), [0x86b1_da1d_7206_2b68, 0x1304_aa46_c985_3d39]);
}

#[test]
fn a_saved_launch_keeps_its_long_lists_in_files() {
    let mut launch = Launch::parse("[[arg]]\ntype = 'e5m2'\nrandom = 5000\n[[arg]]\ntype = 'f32'\nrandom = 9").unwrap();
    launch.buffer_mut(&BufferKey::Arg(0)).unwrap().expect =
        Some(Expect { elements: vec![Some(7); 5000], tolerance: None });
    let saved = launch.saved_as("out");
    assert!(saved.text.len() < 400, "{}", saved.text);
    assert_eq!(saved.files.iter().map(|file| &file.0).collect::<Vec<_>>(), ["out.arg0.npy", "out.arg0.expect.npy"]);
    assert!(read(&saved.text, &saved.files, 1).unwrap().args == launch.args);

    let listed = Launch::parse(&launch.to_string()).unwrap();
    assert!(bits(listed.buffers().next().unwrap().1) == bits(launch.buffers().next().unwrap().1));
    assert!(listed.saved_as("out") == Saved { text: launch.to_string(), files: Vec::new() });
}

#[test]
fn floats_of_eight_bits_round_to_nearest_even() {
    let listed = |ty, list| bits(&argument(&format!("type = '{ty}'\nbuffer = {list}"), Vec::new(), 0).unwrap());
    let e4m3 = listed("e4m3", "[1, -0.0, 448, 464, 0.001953125, 0.0009765625, 1.0625, 1.1875, nan]");
    assert_eq!(e4m3, [0x38, 0x80, 0x7e, 0x7e, 0x01, 0x00, 0x38, 0x3a, 0x7f]);
    let e5m2 = listed("e5m2", "[1, 57344, 61439, 61440, -inf, 1.52587890625e-5, 1.125, 1.375]");
    assert_eq!(e5m2, [0x3c, 0x7b, 0x7b, 0x7c, 0xfc, 0x01, 0x3c, 0x3e]);
    assert_eq!([0x7e, 0x81].map(|bits| ElementType::E4m3.to_float(bits)), [Some(448.0), Some(-0.001953125)]);
}
