//! Line numbers for offsets in a text.

/// It counts from the offset that it was last asked about, so one pass over a text is linear.
pub(super) struct LineCounter<'a> {
    text: &'a [u8],
    offset: usize,
    line: usize,
}

impl<'a> LineCounter<'a> {
    pub(super) fn new(text: &'a [u8]) -> Self {
        Self {
            text,
            offset: 0,
            line: 1,
        }
    }

    pub(super) fn line_at(&mut self, offset: usize) -> usize {
        let count = |part: &[u8]| part.iter().filter(|byte| **byte == b'\n').count();
        if offset >= self.offset {
            self.line += count(&self.text[self.offset..offset]);
        } else {
            self.line -= count(&self.text[offset..self.offset]);
        }
        self.offset = offset;
        self.line
    }
}
