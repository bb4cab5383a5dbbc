//! Bounds the memory that requests take, before they are decoded.

use std::io::Read;
use std::time::Duration;

use flate2::read::GzDecoder;
use http_body_util::{BodyExt, Full};
use tokio::sync::OwnedSemaphorePermit;
use tokio::time::timeout;
use tonic::Status;
use tonic::body::Body;

use super::items;
use super::limits::Places;
use super::methods::Method;
use super::status::Refusal;
use crate::telemetry::Limit;

/// The limit on calls bounds these well enough, and large ones must not keep them out.
/// Limit (each replica): A request that does not count as large, after decompression: {:bytes}.
pub(super) const SMALL_REQUEST_BYTES: usize = 64 << 10;
/// A request has its place and its share while it arrives, and others may need them.
/// Limit (each replica): A pause within a request: {}. The error is `STALLED`.
const LONGEST_STALL: Duration = Duration::from_secs(5);
/// Limit (each replica): Large requests at once, together: {:kib}. The error is `OVERLOADED`.
const BUDGET_KIB: u32 = 64 << 10;
/// A flag for compression, and the length of the message.
const PREFIX_BYTES: usize = 5;

pub(super) type Share = Option<OwnedSemaphorePermit>;

pub(super) struct Budget(Places);

impl Default for Budget {
    fn default() -> Self {
        Self(Places::new(BUDGET_KIB, "KiB of large requests", Limit::Memory))
    }
}

impl Budget {
    fn share(&self, bytes: usize) -> Result<Share, Refusal> {
        (bytes > SMALL_REQUEST_BYTES).then(|| self.0.take((bytes >> 10) as u32)).transpose()
    }

    /// Gives a request of one message whole and uncompressed, if there is room for it.
    pub async fn read(&self, method: &Method, body: Body, most_bytes: usize) -> Result<(Body, Share), Status> {
        let (mut bytes, mut share) = self.receive(body, most_bytes).await?;
        // tonic refuses a message that is cut short, or an encoding other than gzip.
        if let Some(([1, ..], compressed @ [0x1f, 0x8b, ..])) = bytes.split_first_chunk::<PREFIX_BYTES>() {
            bytes = inflate(compressed, most_bytes)?;
            drop(share);
            share = self.share(bytes.len())?;
        }
        if items::are_too_many(method.name, bytes.get(PREFIX_BYTES..).unwrap_or_default()) {
            return Err(Refusal::TooManyItems.into());
        }
        Ok((Body::new(Full::new(prost::bytes::Bytes::from(bytes))), share))
    }

    async fn receive(&self, mut body: Body, most_bytes: usize) -> Result<(Vec<u8>, Share), Status> {
        let (mut bytes, mut admitted) = (Vec::new(), None);
        while let Some(frame) = timeout(LONGEST_STALL, body.frame()).await.map_err(|_| Refusal::StalledRequest)? {
            bytes.extend_from_slice(frame?.data_ref().map_or(&[], |data| data));
            let Some([is_compressed, length @ ..]) = bytes.first_chunk::<PREFIX_BYTES>() else { continue };
            if *is_compressed > 1 {
                return Err(Refusal::Malformed("is not a gRPC message; to send JSON, use grpcurl").into());
            }
            let length = u32::from_be_bytes(*length) as usize;
            if length > most_bytes {
                return Err(Refusal::TooLarge.into());
            }
            let missing = (PREFIX_BYTES + length)
                .checked_sub(bytes.len())
                .ok_or(Refusal::Malformed("is more than one message"))?;
            if admitted.is_none() {
                admitted = Some(self.share(length)?);
                bytes.reserve_exact(missing);
            }
        }
        Ok((bytes, admitted.flatten()))
    }
}

/// The message with a new prefix.
fn inflate(compressed: &[u8], most_bytes: usize) -> Result<Vec<u8>, Refusal> {
    let mut bytes = vec![0; PREFIX_BYTES];
    let read = GzDecoder::new(compressed).take(most_bytes as u64 + 1).read_to_end(&mut bytes);
    let length = read.map_err(|_| Refusal::Malformed("is not valid gzip"))?;
    bytes[1..PREFIX_BYTES].copy_from_slice(&(length as u32).to_be_bytes());
    bytes.shrink_to_fit();
    if length > most_bytes { Err(Refusal::TooLarge) } else { Ok(bytes) }
}
