//! Reading, writing and checking launch files.

mod bulk;
mod images;

use warpsmith_launch::*;

const FULL: &str = r#"
kernel = "a \"b\""
grid = [2, 3]
block = 4
shared_bytes = 64
flags = ["-mcpu=sm_90", "-O0"]

[[arg]]
type = "u64"
value = ["&table", "&table+128", 18446744073709551615, -1]

[[arg]]
type = "f32"
buffer = [1, -0.0, nan, -inf, "0x7fa00001", 1e-45, 1_000.5]
expect = [1, "?", nan, 0, 0, 0, 0]
tolerance = 1e-6

[[memory]]
name = "table"
type = "bf16"
zeros = 64

[[global]]
name = "counter"
type = "i8"
buffer = [-128, 255, 0x7f]
"#;

fn finished(ty: ElementType, bits: &[u64]) -> Outcome {
    let bytes = bits.iter().flat_map(|bits| bits.to_le_bytes().into_iter().take(ty.size())).collect();
    let mut outcome = Outcome::new(End::Finished);
    outcome.buffers.push(BufferOutcome::new(BufferKey::Arg(0), ty, bytes));
    outcome
}

#[test]
fn every_part_of_the_format_is_read() {
    let launch = Launch::parse(FULL).unwrap();
    assert_eq!((launch.grid, launch.block, launch.shared_bytes), ([2, 3, 1], [4, 1, 1], 64));
    let address = |offset| Element::Address { memory: "table".into(), offset };
    let elements = vec![address(0), address(128), Element::Bits(u64::MAX), Element::Bits(u64::MAX)];
    assert_eq!(launch.args[0], Arg::Value(Value { ty: ElementType::U64, elements }));
    let floats = [0x3f80_0000, 0x8000_0000, 0x7fc0_0000, 0xff80_0000, 0x7fa0_0001, 1, 0x447a_2000];
    assert_eq!(launch.buffers().next().unwrap().1.contents, Buffer::from_bits(ElementType::F32, floats).contents);
    assert_eq!(launch.globals[0].contents, Some(Buffer::from_bits(ElementType::I8, [0x80, 0xff, 0x7f]).contents));
}

#[test]
fn what_is_written_reads_back() {
    let mut launch = Launch::parse(FULL).unwrap();
    let patterns = (0..4096u64).map(|step| step.wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(step as u32));
    launch.args.extend(ElementType::ALL.map(|ty| Arg::Buffer(Buffer::from_bits(ty, patterns.clone()))));
    launch.args.push(Arg::Buffer(Buffer::from_bits(ElementType::F16, 0..=0xffff)));
    assert!(Launch::parse(&launch.to_string()).unwrap() == launch);
}

#[test]
fn a_file_means_the_same_however_it_was_saved() {
    for text in
        [FULL.replace('\n', "\r\n"), format!("\u{feff}{FULL}"), FULL.replace(" = ", "\t=\t"), FULL.trim_end().into()]
    {
        assert_eq!(Launch::parse(&text), Launch::parse(FULL));
    }
}

#[test]
fn each_mistake_is_named_with_its_place() {
    let arg = |rest: &str| format!("[[arg]]\ntype = \"u8\"\n{rest}");
    let cases: [(String, _); _] = [
        ("grid = 1\nblok = 2".into(), "2:1: unknown key `blok`; did you mean `block`?"),
        ("\u{feff}shared = 2".into(), "1:1: unknown key `shared`; did you mean `shared_bytes`?"),
        ("[[args]]".into(), "1:3: unknown key `args`; did you mean `arg`?"),
        ("version = 2\nnew = 1".into(), "1:11: this program reads launch files of version 1 only"),
        ("block = [1, 0]".into(), "1:13: a dimension must be 1 or more"),
        ("grid = [1, 1, 1, 1]".into(), "1:8: expected one to three dimensions"),
        ("grid = 4294967296".into(), "1:8: this number is too large"),
        ("kernel = 3".into(), "1:10: expected a string, found this integer"),
        ("[arg]".into(), "1:1: each `arg` must be a table under `[[arg]]`"),
        (arg("zeros = 1\nblock = 2"), "4:1: `block` must stand above the first table"),
        (arg(""), "1:1: an argument needs one of `value`, `buffer`, `zeros`, `file`, `random` and `shared`"),
        (arg("value = 1\nzeros = 1"), "4:9: give `value` or `zeros`, not both"),
        (arg("value = 256"), "3:9: this number does not fit in u8"),
        (arg("value = \"0x100\""), "3:9: this number does not fit in u8"),
        (arg("value = 1.5"), "3:9: expected an integer, found this float"),
        (arg("zeros = -1"), "3:9: this number must not be negative"),
        (arg("zeros = 2\nexpect = [1]"), "4:10: `expect` has 1 elements, and the buffer has 2"),
        (arg("zeros = 1\nexpect = [1]\ntolerance = 0.1"), "5:13: `tolerance` is for floats, and the type is u8"),
        (FULL.replace("&table+", "&tabel+"), "10:20: no `[[memory]]` is named `tabel`; did you mean `table`?"),
        (FULL.replace("counter", "table"), "24:8: the name `table` is used twice"),
    ];
    for (text, message) in cases {
        assert_eq!(Launch::parse(&text).unwrap_err().to_string(), message);
    }
    assert_eq!(Launch::parse("grid = 1\nblock = [1,").unwrap_err().line, 2);
    assert!(Launch::parse(&format!("grid = {}", "[".repeat(100_000))).is_err());
}

#[test]
fn a_launch_beyond_a_limit_is_refused_with_the_option_that_raises_it() {
    let cases = [
        ("block = 1025", "--max-block-threads"),
        ("grid = [4000000000, 4000000000, 4000000000]", "--max-threads"),
        ("[[arg]]\ntype = \"f64\"\nzeros = 9223372036854775807", "--max-memory"),
    ];
    for (text, option) in cases {
        assert!(Limits::default().admit(&Launch::parse(text).unwrap()).unwrap_err().to_string().contains(option));
    }
    let mut raised = Limits::default();
    raised.block_threads = 2048;
    assert_eq!(raised.admit(&Launch::parse(cases[0].0).unwrap()), Ok(()));
}

#[test]
fn expect_takes_any_nan_and_only_the_stated_tolerance() {
    let unmet = |rest: &str, got: [f32; 3]| {
        let launch = Launch::parse(&format!("[[arg]]\ntype = \"f32\"\nzeros = 3\n{rest}")).unwrap();
        launch.check(&finished(ElementType::F32, &got.map(|it| it.to_bits().into()))).len()
    };
    assert_eq!(unmet("expect = [nan, \"?\", 0.0]", [-f32::NAN, 5.0, 0.0]), 0);
    assert_eq!(unmet("expect = [nan, 1.0, 0.0]", [1.0, f32::NAN, -0.0]), 3);
    assert_eq!(unmet("expect = [100, 0, inf]\ntolerance = 0.01", [100.9, 0.009, f32::INFINITY]), 0);
    assert_eq!(unmet("expect = [100, 0, inf]\ntolerance = 0.01", [101.1, 0.011, f32::MAX]), 3);
}

#[test]
fn poison_is_shown_as_such_and_meets_no_expectation() {
    let mut launch = Launch::parse("[[arg]]\ntype = \"u16\"\nzeros = 2\nexpect = [1, 2]").unwrap();
    let mut outcome = finished(ElementType::U16, &[1, 2]);
    outcome.buffers[0].allowances.push(Allowance { bytes: 3..4, allowed: Allowed::Anything });
    let store = PageStore { page: 0, bytes: 0xf, threads: Threads::one(0), site: Site::NONE, line: 7, order: 1 };
    outcome.buffers[0].written = Writers::new(&launch, vec![store]);
    assert_eq!(outcome.buffers[0].hex(), "010002??");
    let message = "argument 0[1] is poison or undef, not 2; written by thread (0,0,0) of block (0,0,0) at line 7";
    assert_eq!(launch.check(&outcome).iter().map(Unmet::to_string).collect::<Vec<_>>(), [message]);
    launch.expect_outcome(&outcome);
    assert_eq!(launch.expects().next().unwrap().1.elements, [Some(1), None]);
}

#[test]
fn each_kind_of_allowance_admits_what_it_says_and_no_more() {
    let float = |number: f32| number.to_le_bytes();
    let interval = Allowed::Interval { ty: ElementType::F32, low: 0.0, high: 2.0, nan: false };
    let cases = [
        (interval.clone(), float(-0.0), float(2.000001)),
        (interval, float(2.0), float(f32::NAN)),
        (Allowed::AnyNan(ElementType::F32), float(-f32::NAN), float(f32::INFINITY)),
        (Allowed::OneOf(vec![7]), [7, 0, 0, 0], [7, 0, 0, 1]),
        (Allowed::Bits(0x0f), [0xf0, 0, 0x80, 0x0f], [1, 0, 0x80, 0x3f]),
    ];
    for (allowed, inside, outside) in cases {
        assert!(allowed.admits(&float(1.0), &inside) && !allowed.admits(&float(1.0), &outside), "{allowed}");
    }
}

#[test]
fn clusters_and_tensor_maps_are_written_as_they_were_read() {
    let with_map = |keys: &str| {
        let memory = "[[memory]]\nname = \"table\"\ntype = \"f32\"\nzeros = 64";
        Launch::parse(&format!("cluster = 2\ncooperative = true\n{memory}\n[[arg]]\ntensor_map = {{ {keys} }}"))
    };
    let launch = with_map("memory = \"table\", shape = [8, 8], box = [8, 4]").unwrap();
    assert_eq!((launch.cluster, launch.cooperative), (Some([2, 1, 1]), true));
    assert_eq!(Launch::parse(&launch.to_string()).unwrap(), launch);
    assert!(launch.has_tensor_map() && !Launch::default().has_tensor_map());
    let refusal = |keys| with_map(keys).unwrap_err().message;
    assert_eq!(refusal("memory = \"table\", shape = [8, 8], box = [8]"), "`box` needs as many sizes as `shape`");
    assert!(refusal("memory = \"table\", shape = [3, 8], box = [4, 4]").contains("a multiple of 16 bytes"));
    assert!(refusal("memory = 'table', shape = [8], box = [8], swizzle = 48").starts_with("`swizzle` is 0, 32"));
    assert!(refusal("memory = 'table', shape = [8], box = [8], atomicity = '8B'").starts_with("`atomicity` is"));
    assert!(refusal("memory = 'table', shape = [8], box = [8], atomicity = '64B'").ends_with("needs `swizzle = 128`"));

    let part =
        "memory = 'table', shape = [3, 4], box = [4, 4], strides = [32], offset = 16, type = 'tf32', fill = 'nan'";
    let Arg::Value(value) = &with_map(part).unwrap().args[0] else { panic!("a map is a value") };
    assert_eq!(value.elements[0], Element::Address { memory: "table".into(), offset: 16 });
    let mut map = TensorMap([0; TensorMap::SIZE]);
    for (bytes, element) in map.0.chunks_mut(8).zip(&value.elements) {
        if let Element::Bits(bits) = element {
            bytes.copy_from_slice(&bits.to_le_bytes());
        }
    }
    let fields = [MapField::Size(0), MapField::Stride(0), MapField::ElementType, MapField::Fill];
    assert_eq!(fields.map(|field| map.get(field)), [3, 32, 11, 1]);
    assert!(refusal("memory = 'table', shape = [3, 4], box = [4, 4], strides = [12]").contains("16 bytes"));
}
