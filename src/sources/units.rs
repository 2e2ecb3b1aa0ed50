//! Units and currencies: their names, and how they convert.

use std::sync::LazyLock;

use self::Dimension::*;
use super::figure::Figure;
use super::read::words::Lexicon;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Dimension {
    Share,
    Points,
    Factor,
    Rank,
    /// Currencies have no fixed rates, so each converts only to its own small change.
    Money(u8),
    Duration,
    /// Months have no fixed number of days.
    Months,
    Length,
    Area,
    Volume,
    Mass,
    Speed,
    Temperature,
    Data,
    DataRate,
    Power,
    Energy,
    Frequency,
    Voltage,
    Concentration,
}

/// Each unit's dimension, its size in that dimension, and its names in lower case.
#[rustfmt::skip]
const UNITS: &[(Dimension, f64, &str)] = &[
    (Share, 0.01, "%|％|percent|per cent|pct|percentage"),
    (Points, 1.0, "pp|percentage point|percent point"),
    (Points, 0.01, "bp|basis point"),
    (Factor, 1.0, "x|×|fold|倍"),
    (Rank, 1.0, "th"),
    (Money(0), 1.0, "$|usd|dollar|us dollar|buck|美元"),
    (Money(0), 0.01, "cent|¢"),
    (Money(1), 1.0, "€|eur|euro|欧元"),
    (Money(2), 1.0, "£|gbp|pounds sterling"),
    (Money(2), 0.01, "pence"),
    (Money(3), 1.0, "¥|￥|jpy|yen|cny|rmb|yuan|元|円"),
    (Money(4), 1.0, "₹|inr|rs|rupee"),
    (Money(5), 1.0, "₩|krw"),
    (Money(6), 1.0, "chf|franc"),
    (Money(7), 1.0, "₽|rub|ruble|rouble"),
    (Money(8), 1.0, "cad"),
    (Money(9), 1.0, "aud"),
    (Duration, 1e-9, "ns|nanosecond"),
    (Duration, 1e-6, "µs|μs|microsecond"),
    (Duration, 1e-3, "ms|msec|millisecond|毫秒"),
    (Duration, 1.0, "s|sec|second|秒"),
    (Duration, 60.0, "min|minute|分钟"),
    (Duration, 3600.0, "h|hr|hour|小时"),
    (Duration, 86_400.0, "day|天"),
    (Duration, 604_800.0, "week|wk"),
    (Months, 1.0, "month|个月"),
    (Months, 12.0, "year|yr"),
    (Months, 120.0, "decade"),
    (Length, 1e-9, "nm|nanometer|nanometre"),
    (Length, 1e-6, "µm|μm|micron|micrometer|micrometre"),
    (Length, 1e-3, "mm|millimeter|millimetre|毫米"),
    (Length, 0.01, "cm|centimeter|centimetre|厘米"),
    (Length, 1.0, "m|meter|metre|米"),
    (Length, 1e3, "km|kilometer|kilometre|公里|千米"),
    (Length, 0.0254, "inch|inches"),
    (Length, 0.3048, "ft|foot|feet"),
    (Length, 0.9144, "yd|yard"),
    (Length, 1609.344, "mi|mile|英里"),
    (Area, 1.0, "m²|sqm|sq m|square meter|square metre"),
    (Area, 1e6, "km²|sq km|square km|square kilometer|square kilometre"),
    (Area, 0.092_903_04, "ft²|sqft|sq ft|square foot|square feet"),
    (Area, 2_589_988.11, "sq mi|square mile"),
    (Area, 4_046.856, "acre"),
    (Area, 1e4, "ha|hectare"),
    (Volume, 1e-3, "ml|milliliter|millilitre|毫升"),
    (Volume, 1.0, "l|liter|litre"),
    (Volume, 0.004_928_921_593_75, "tsp|teaspoon"),
    (Volume, 0.014_786_764_781_25, "tbsp|tbs|tablespoon"),
    (Volume, 0.029_573_529_562_5, "fl oz|fluid ounce"),
    (Volume, 0.236_588_236_5, "cup"),
    (Volume, 0.473_176_473, "pint"),
    (Volume, 0.946_352_946, "qt|quart"),
    (Volume, 3.785_411_784, "gal|gallon"),
    (Mass, 1e-6, "µg|μg|ug|mcg|microgram"),
    (Mass, 1e-3, "mg|milligram|毫克"),
    (Mass, 1.0, "g|gram|gramme|克"),
    (Mass, 1e3, "kg|kilo|kilogram|公斤|千克"),
    (Mass, 1e6, "ton|tonne|metric ton|吨"),
    (Mass, 28.349_523_125, "oz|ounce"),
    (Mass, 453.592_37, "lb|pound"),
    (Speed, 1.0, "km/h|kph|kmh|km per hour|kilometers per hour|kilometres per hour"),
    (Speed, 1.609_344, "mph|miles per hour|miles an hour|mile per hour"),
    (Speed, 3.6, "m/s|meters per second|metres per second"),
    (Speed, 1.852, "knot"),
    (Temperature, 1.0, "°c|ºc|° c|℃|celsius|degrees c|degree c|degrees celsius|degree celsius"),
    (Temperature, FAHRENHEIT, "°f|ºf|° f|℉|fahrenheit|degrees f|degree f|degrees fahrenheit"),
    (Data, 1.0, "byte"),
    (Data, 1e3, "kb|kib|kilobyte"),
    (Data, 1e6, "mb|mib|megabyte"),
    (Data, 1e9, "gb|gib|gigabyte"),
    (Data, 1e12, "tb|tib|terabyte"),
    (DataRate, 1e3, "kbps|kbit/s"),
    (DataRate, 1e6, "mbps|mbit/s"),
    (DataRate, 1e9, "gbps|gbit/s"),
    (Power, 1.0, "watt"),
    (Power, 1e3, "kw|kilowatt"),
    (Power, 1e6, "mw|megawatt"),
    (Power, 1e9, "gw|gigawatt"),
    (Energy, 1.0, "wh|watt hour"),
    (Energy, 1e3, "kwh|kilowatt hour"),
    (Energy, 1e6, "mwh|megawatt hour"),
    (Energy, 1e9, "gwh|gigawatt hour"),
    (Energy, 1.162_222, "kcal|cal|calorie|kilocalorie"),
    (Energy, 0.277_778, "kj|kilojoule"),
    (Frequency, 1.0, "hz|hertz"),
    (Frequency, 1e3, "khz|kilohertz"),
    (Frequency, 1e6, "mhz|megahertz"),
    (Frequency, 1e9, "ghz|gigahertz"),
    (Voltage, 1e-3, "mv|millivolt"),
    (Voltage, 1.0, "volt"),
    (Voltage, 1e3, "kv|kilovolt"),
    (Concentration, 1e-6, "pg/ml|ng/l"),
    (Concentration, 1e-3, "ng/ml"),
    (Concentration, 1.0, "mg/l"),
    (Concentration, 10.0, "mg/dl"),
    (Concentration, 1e3, "g/l|mg/ml"),
    (Concentration, 1e4, "g/dl"),
];

const FAHRENHEIT: f64 = 5.0 / 9.0;

static NAMES: LazyLock<Lexicon<Unit>> = LazyLock::new(|| {
    let names = |(unit, row): (u8, &(_, _, &'static str))| {
        row.2.split('|').map(move |name| (name, Unit(unit)))
    };
    Lexicon::new((0..).zip(UNITS).flat_map(names))
});

/// A row of the table of units.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Unit(u8);

impl Unit {
    /// The unit with this name, in any case, in the singular or the plural.
    pub fn named(name: &str) -> Option<Self> {
        NAMES
            .get(name)
            .or_else(|| match name.strip_suffix(['s', 'S']) {
                Some(singular) if singular.len() > 1 => NAMES.get(singular),
                _ => None,
            })
    }

    pub fn dimension(self) -> Dimension {
        UNITS[usize::from(self.0)].0
    }

    pub fn is_money(self) -> bool {
        matches!(self.dimension(), Money(_))
    }

    /// Whether the unit changes what a number means, as 40% is not 40.
    pub fn is_relative(self) -> bool {
        matches!(self.dimension(), Share | Points | Factor)
    }

    /// Whether one could be written for the other by mistake.
    pub fn resembles(self, other: Self) -> bool {
        self.dimension() == other.dimension()
            || (self.is_money() && other.is_money())
            || (self.is_relative() && other.is_relative())
    }

    /// Whether a figure with no unit could be in this one.
    pub fn may_go_unstated_by(self, bare: &Figure) -> bool {
        match bare.noun {
            _ if bare.is_label => false,
            Some(noun) if bare.counts_things() && noun.is_field => !self.is_relative(),
            // The plural may be "degrees".
            _ => !bare.counts_things() || self.dimension() == Temperature,
        }
    }

    /// The other units that this one converts to.
    pub fn relatives(self) -> impl Iterator<Item = Self> {
        (0..UNITS.len() as u8)
            .map(Self)
            .filter(move |other| *other != self && other.dimension() == self.dimension())
    }

    /// `size` of this unit, in `other`.
    pub fn convert(self, size: f64, other: Self) -> f64 {
        let factor = |unit: Self| UNITS[usize::from(unit.0)].1;
        let zero = |unit: Self| {
            if factor(unit) == FAHRENHEIT {
                32.0
            } else {
                0.0
            }
        };
        (size - zero(self)) * factor(self) / factor(other) + zero(other)
    }
}
