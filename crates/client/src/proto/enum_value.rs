//! In JSON, an enum value from a newer broker is its number. `build.rs` makes the generated code call this.

#[derive(serde::Serialize)]
#[serde(untagged)]
pub enum EnumValue<Known> {
    Name(Known),
    Number(i32),
}

pub trait OrNumber<Known> {
    fn or_number<Never>(self, number: i32) -> Result<EnumValue<Known>, Never>;
}

impl<Known> OrNumber<Known> for Result<Known, prost::UnknownEnumValue> {
    fn or_number<Never>(self, number: i32) -> Result<EnumValue<Known>, Never> {
        Ok(self.map_or(EnumValue::Number(number), EnumValue::Name))
    }
}
