//! Spells one number or string as a conversion of C's `printf` asks.

/// One conversion, less its letter.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Spec {
    pub(super) left: bool,
    pub(super) zeros: bool,
    pub(super) alternate: bool,
    /// What stands before a number that is not negative.
    pub(super) plus: &'static str,
    pub(super) width: usize,
    pub(super) precision: Option<usize>,
}

impl Spec {
    pub(super) fn pad(&self, prefix: &str, body: &[u8], zeros: bool) -> Vec<u8> {
        let fill = |byte: u8| vec![byte; self.width.saturating_sub(prefix.len() + body.len())];
        match (self.left, zeros) {
            (true, _) => [prefix.as_bytes(), body, &fill(b' ')].concat(),
            (false, true) => [prefix.as_bytes(), &fill(b'0'), body].concat(),
            (false, false) => [&fill(b' '), prefix.as_bytes(), body].concat(),
        }
    }

    pub(super) fn integer(&self, letter: u8, bits: u64, size: usize) -> Vec<u8> {
        let unused = 64 - 8 * size;
        let (unsigned, signed) = (bits << unused >> unused, (bits << unused) as i64 >> unused);
        let marked = self.alternate && unsigned != 0;
        let (prefix, mut digits) = match letter {
            b'o' => ("", format!("{}{unsigned:o}", if marked { "0" } else { "" })),
            b'x' => (if marked { "0x" } else { "" }, format!("{unsigned:x}")),
            b'X' => (if marked { "0X" } else { "" }, format!("{unsigned:X}")),
            b'u' => ("", unsigned.to_string()),
            _ => (if signed < 0 { "-" } else { self.plus }, signed.unsigned_abs().to_string()),
        };
        if unsigned == 0 && self.precision == Some(0) && !(self.alternate && letter == b'o') {
            digits.clear();
        }
        let digits = format!("{digits:0>least$}", least = self.precision.unwrap_or(0));
        self.pad(prefix, digits.as_bytes(), self.zeros && self.precision.is_none())
    }

    pub(super) fn float(&self, letter: u8, number: f64) -> Vec<u8> {
        let (size, precision) = (number.abs(), self.precision.unwrap_or(6));
        let mut prefix = if number.is_sign_negative() { "-" } else { self.plus }.to_owned();
        let body = match letter.to_ascii_lowercase() {
            _ if number.is_nan() => "nan".into(),
            _ if number.is_infinite() => "inf".into(),
            b'f' => self.with_point(format!("{size:.precision$}")),
            b'e' => {
                let (digits, exponent) = scientific(size, precision);
                format!("{}e{exponent:+03}", self.with_point(digits))
            }
            b'g' => self.shortest(size, precision.max(1)),
            _ => {
                prefix.push_str("0x");
                self.hexadecimal(size)
            }
        };
        let mut text = self.pad(&prefix, body.as_bytes(), self.zeros && number.is_finite());
        if letter.is_ascii_uppercase() {
            text.make_ascii_uppercase();
        }
        text
    }

    fn with_point(&self, digits: String) -> String {
        if self.alternate && !digits.contains('.') { digits + "." } else { digits }
    }

    fn shortest(&self, size: f64, significant: usize) -> String {
        let trim = |digits: String| match digits.contains('.') && !self.alternate {
            true => digits.trim_end_matches('0').trim_end_matches('.').to_owned(),
            false => self.with_point(digits),
        };
        match scientific(size, significant - 1) {
            (_, exponent) if (-4..significant as i32).contains(&exponent) => {
                trim(format!("{size:.decimals$}", decimals = (significant as i32 - 1 - exponent) as usize))
            }
            (digits, exponent) => format!("{}e{exponent:+03}", trim(digits)),
        }
    }

    fn hexadecimal(&self, size: f64) -> String {
        const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;
        const BIAS: i32 = f64::MAX_EXP - 1;
        const DIGITS: usize = FRACTION_BITS as usize / 4;
        let (field, fraction) = ((size.to_bits() >> FRACTION_BITS) as i32, size.to_bits() & ((1 << FRACTION_BITS) - 1));
        let exponent = if size == 0.0 { 0 } else { field.max(1) - BIAS };
        let needed = DIGITS.saturating_sub(fraction.trailing_zeros() as usize / 4);
        let wanted = self.precision.unwrap_or(needed);
        let kept = wanted.min(DIGITS);
        let significand = (u64::from(field != 0) << FRACTION_BITS | fraction) as f64;
        let rounded = (significand / (1u64 << (4 * (DIGITS - kept))) as f64).round_ties_even() as u64;
        let all = format!("{rounded:0width$x}", width = kept + 1);
        let digits = if wanted == 0 { self.with_point(all) } else { format!("{}.{:0<wanted$}", &all[..1], &all[1..]) };
        format!("{digits}p{exponent:+}")
    }
}

/// The digits and the exponent of `size` with so many decimals.
fn scientific(size: f64, decimals: usize) -> (String, i32) {
    let text = format!("{size:.decimals$e}");
    let (digits, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    (digits.to_owned(), exponent.parse().unwrap_or(0))
}
