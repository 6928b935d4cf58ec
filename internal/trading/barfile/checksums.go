package barfile

import (
	"hash/crc32"
	"io"
	"slices"
)

const (
	blockSize = 64 << 10
	// SampledBytes is how much of a file's earlier part Text.Extend compares, which takes about a millisecond.
	SampledBytes = 64 * blockSize
)

// checksums holds a checksum for each block of the bytes written to it.
type checksums struct {
	blocks []uint32 // of the whole blocks
	rest   uint32   // of the bytes after them
	size   int64
}

func (c *checksums) Write(text []byte) (int, error) {
	for rest := text; len(rest) > 0; {
		count := min(len(rest), blockSize-int(c.size%blockSize))
		c.rest = crc32.Update(c.rest, crc32.IEEETable, rest[:count])
		c.size += int64(count)
		rest = rest[count:]
		if c.size%blockSize == 0 {
			c.blocks, c.rest = append(c.blocks, c.rest), 0
		}
	}
	return len(text), nil
}

// with returns the checksums of the same bytes followed by text.
func (c *checksums) with(text []byte) checksums {
	longer := checksums{slices.Clip(c.blocks), c.rest, c.size}
	_, _ = longer.Write(text) // it never fails
	return longer
}

// match compares the content's last bytes, and up to count whole blocks, evenly spread from the first to the last.
func (c *checksums) match(content io.ReaderAt, count int) bool {
	buffer := make([]byte, min(blockSize, c.size))
	matches := func(block int, size int64, sum uint32) bool {
		n, _ := content.ReadAt(buffer[:size], int64(block)*blockSize) // a failed read is a short one
		return int64(n) == size && crc32.ChecksumIEEE(buffer[:size]) == sum
	}
	count = min(count, len(c.blocks))
	for i := range count {
		block := i * (len(c.blocks) - 1) / max(count-1, 1)
		if !matches(block, blockSize, c.blocks[block]) {
			return false
		}
	}
	return matches(len(c.blocks), c.size%blockSize, c.rest)
}
