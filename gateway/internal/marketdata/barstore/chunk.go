package barstore

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"hash/crc32"
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/indicators"
)

// chunkBars is the most bars in one row of the database, about 100 KB.
const chunkBars = 2048

var errDamaged = errors.New("a chunk of bars does not match its checksum")

// Run is consecutive bars of one series, on one price scale: the source has no others between them.
type Run struct {
	Bars indicators.Bars `json:"-"`
	// From is when the run begins, in Unix seconds. If that is before the first bar, the source
	// said at the time Checked that it has no bars in between.
	From, Checked int64
}

func (r *Run) first() int64 { return r.Bars.Time[0] }
func (r *Run) last() int64  { return r.Bars.Time[r.Bars.Len()-1] }

// Slice returns bars from..to-1, of which there must be at least one.
func (r *Run) Slice(from, to int) Run {
	part := *r
	part.Bars = r.Bars.Slice(from, to)
	if from > 0 {
		part.From = part.first()
	}
	return part
}

// Meets reports whether a later run continues this one: it starts with one of this run's bars, and
// they agree on every bar that both span.
func (r *Run) Meets(later Run) bool {
	at, found := slices.BinarySearch(r.Bars.Time, later.first())
	for i := 0; found && at+i < r.Bars.Len() && i < later.Bars.Len(); i++ {
		found = r.Bars.At(at+i) == later.Bars.At(i)
	}
	return found
}

// Join makes one run of several, oldest first, each of which Meets the next and ends no later than it.
func Join(runs ...Run) Run {
	count := 0
	for _, run := range runs {
		count += run.Bars.Len()
	}
	joined := Run{Bars: indicators.MakeBars(count), From: runs[0].From, Checked: runs[0].Checked}
	for i, run := range runs {
		end := run.Bars.Len()
		if i+1 < len(runs) {
			end, _ = slices.BinarySearch(run.Bars.Time, runs[i+1].first())
		}
		for k := range end {
			joined.Bars.Append(run.Bars.At(k))
		}
	}
	return joined
}

// encode writes a checksum, the run's other fields as a line of JSON, and its packed bars.
func (r *Run) encode(key Key) ([]byte, error) {
	head, err := json.Marshal(r)
	body := slices.Concat(head, []byte("\n"), api.PackBars(r.Bars))
	return append(checksum(key, body), body...), err
}

func decode(key Key, data []byte) (run Run, err error) {
	if len(data) < crc32.Size || !bytes.Equal(data[:crc32.Size], checksum(key, data[crc32.Size:])) {
		return run, errDamaged
	}
	head, columns, _ := bytes.Cut(data[crc32.Size:], []byte("\n"))
	if err := json.Unmarshal(head, &run); err != nil {
		return run, errDamaged
	}
	run.Bars, err = (&api.ClosedBars{Columns: columns}).Bars()
	if err != nil || run.Bars.Len() == 0 {
		return run, errDamaged
	}
	return run, nil
}

// checksum covers the key too, so that a damaged index cannot give one symbol another's bars.
func checksum(key Key, body []byte) []byte {
	sum := crc32.ChecksumIEEE([]byte(key.Source + "\n" + key.Symbol + "\n" + key.Variant))
	return binary.LittleEndian.AppendUint32(nil, crc32.Update(sum, crc32.IEEETable, body))
}
