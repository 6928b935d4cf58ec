package memory

import (
	"context"
	"errors"
	"io"
	"math/bits"
	"os"
	"runtime"
	"slices"
	"sync"

	"github.com/tickside/tickside/api"
)

// Buffer is a recyclable run of bytes, and the reservation of a Budget that covers it.
type Buffer struct {
	Bytes []byte
	// ImageType is set when Bytes is an image, and Caption then describes it.
	ImageType, Caption string
	// AppData is JSON for the page that shows the result in a chat. No model reads it.
	AppData []byte
	release func()
}

// pools[k] holds buffers of at least 2^k bytes. Larger ones are left to the collector.
var pools [23]sync.Pool

// A buffer of hugeBytes is made only after a collection, which takes far less time than
// filling it will. Otherwise the last two or three may still be resident beside it.
const hugeBytes = 64 << 20

// NewBuffer returns an empty buffer of at least that capacity.
func NewBuffer(capacity int) *Buffer {
	if class := bits.Len(uint(max(capacity, 1024) - 1)); class < len(pools) {
		if recycled, ok := pools[class].Get().(*Buffer); ok {
			return recycled
		}
		capacity = 1 << class
	}
	if capacity >= hugeBytes {
		runtime.GC()
	}
	return Holding(make([]byte, 0, capacity))
}

// Holding wraps bytes that the caller gives up.
func Holding(bytes []byte) *Buffer { return &Buffer{Bytes: bytes} }

// WithReservation makes releasing the buffer release a reservation too.
func (b *Buffer) WithReservation(release func()) *Buffer {
	b.release = release
	return b
}

// Release ends the use of the buffer and its bytes. A nil Buffer may be released.
func (b *Buffer) Release() {
	if b == nil {
		return
	}
	if b.release != nil {
		b.release()
	}
	*b = Buffer{Bytes: b.Bytes[:0]}
	if class := bits.Len(uint(cap(b.Bytes))) - 1; class >= 10 && class < len(pools) {
		pools[class].Put(b)
	}
}

// ErrBodyTooLarge refuses a request above api.MaxBodyBytes.
var ErrBodyTooLarge = api.Errorf(
	api.TooLarge,
	"the request is too large: the limit is %d MiB; send fewer bars, or compute by symbol",
	api.MaxBodyBytes>>20,
)

// ReadBody reads a request of the declared length, or -1 if that is unknown.
func (b *Budget) ReadBody(ctx context.Context, body io.Reader, length int64) (*Buffer, error) {
	if length > api.MaxBodyBytes {
		return nil, ErrBodyTooLarge
	}
	var head []byte
	if length < 0 {
		// Most are small. The rest could be any size, so they reserve the maximum until they end.
		small := NewBuffer(freeBytes)
		if ended, err := small.fill(body, freeBytes); ended || err != nil {
			return small.orError(err)
		}
		defer small.Release()
		head, length = small.Bytes, api.MaxBodyBytes
	}
	held, err := b.take(ctx, length)
	if err != nil {
		return nil, err
	}
	buffer := NewBuffer(min(int(length)+1, lightBytes)).WithReservation(held.release)
	buffer.Bytes = append(buffer.Bytes, head...)
	_, err = buffer.fill(body, int(length)+1)
	if err == nil && len(buffer.Bytes) > int(length) {
		err = ErrBodyTooLarge
	}
	held.shrink(int64(cap(buffer.Bytes)))
	return buffer.orError(err)
}

// fill reads until the end of r, or until the buffer holds most bytes.
func (b *Buffer) fill(r io.Reader, most int) (ended bool, err error) {
	for len(b.Bytes) < most {
		if len(b.Bytes) == cap(b.Bytes) {
			b.Bytes = slices.Grow(b.Bytes, most-len(b.Bytes))
		}
		n, err := r.Read(b.Bytes[len(b.Bytes):min(cap(b.Bytes), most)])
		b.Bytes = b.Bytes[:len(b.Bytes)+n]
		switch {
		case errors.Is(err, io.EOF):
			return true, nil
		case errors.Is(err, os.ErrDeadlineExceeded):
			return false, api.Errorf(api.SlowClient, "the request's body arrived too slowly").Because(err)
		case err != nil:
			return false, api.Errorf(api.InvalidArgument, "the request's body was cut short").Because(err)
		}
	}
	return false, nil
}

func (b *Buffer) orError(err error) (*Buffer, error) {
	if err != nil {
		b.Release()
		return nil, err
	}
	return b, nil
}
