//go:build talib

package kernels

// #cgo LDFLAGS: -l:libta-lib.a -lm
// #include <malloc.h>
// #include <stdlib.h>
// #include <ta-lib/ta_libc.h>
import "C"

import (
	"fmt"
	"runtime"
	"sync"
	"unsafe"

	"github.com/tickside/tickside/indicators"
)

var initialise = sync.OnceFunc(func() {
	// TA-Lib allocates scratch columns at each call. Have glibc keep them, as our
	// pool keeps ours, so that its time includes no page faults.
	const kept = 32 << 20
	C.mallopt(C.M_MMAP_THRESHOLD, kept)
	C.mallopt(C.M_TRIM_THRESHOLD, kept)
	C.TA_Initialize()
})

// Functions lists TA-Lib's functions, each with its group.
func Functions() map[string]string {
	initialise()
	texts := func(table *C.TA_StringTable) []*C.char { return unsafe.Slice(table.string, table.size) }
	functions := map[string]string{}
	var groups, names *C.TA_StringTable
	C.TA_GroupTableAlloc(&groups)
	defer C.TA_GroupTableFree(groups)
	for _, group := range texts(groups) {
		C.TA_FuncTableAlloc(group, &names)
		for _, name := range texts(names) {
			functions[C.GoString(name)] = C.GoString(group)
		}
		C.TA_FuncTableFree(names)
	}
	return functions
}

// Call is a call of one of TA-Lib's functions.
type Call struct {
	Function string
	Options  []float64   // in TA-Lib's order; those left out have its defaults
	Series   [][]float64 // for the inputs that are not the bars' prices
}

// Outputs has room for the results of any call. Each column begins with the value of bar First.
type Outputs struct {
	First    int
	reals    [3][]float64
	integers []int32
	whole    bool // whether the result is in integers
}

// NewOutputs makes room for the given number of bars.
func NewOutputs(bars int) *Outputs {
	reals := [3][]float64{make([]float64, bars), make([]float64, bars), make([]float64, bars)}
	return &Outputs{reals: reals, integers: make([]int32, bars)}
}

// At is an output's value at a bar from First on.
func (o *Outputs) At(output, bar int) float64 {
	if o.whole {
		return float64(o.integers[bar-o.First])
	}
	return o.reals[output][bar-o.First]
}

// Run makes the call on the bars. Setting it up takes a few microseconds.
func (c Call) Run(bars indicators.Bars, out *Outputs) error {
	initialise()
	name := C.CString(c.Function)
	defer C.free(unsafe.Pointer(name))
	var handle *C.TA_FuncHandle
	if C.TA_GetFuncHandle(name, &handle) != C.TA_SUCCESS {
		return fmt.Errorf("TA-Lib has no function %s", c.Function)
	}
	var info *C.TA_FuncInfo
	var holder *C.TA_ParamHolder
	C.TA_GetFuncInfo(handle, &info)
	C.TA_ParamHolderAlloc(handle, &holder)
	defer C.TA_ParamHolderFree(holder)
	var pinned runtime.Pinner
	defer pinned.Unpin()
	pointer := func(column []float64) *C.double {
		pinned.Pin(&column[0])
		return (*C.double)(&column[0])
	}
	// Each setter refuses a parameter of another kind, which leaves it to the next.
	series := c.Series
	for i := range info.nbInput {
		if C.TA_SetInputParamPricePtr(holder, i, pointer(bars.Open), pointer(bars.High), pointer(bars.Low),
			pointer(bars.Close), pointer(bars.Volume), nil) != C.TA_SUCCESS {
			C.TA_SetInputParamRealPtr(holder, i, pointer(series[0]))
			series = series[1:]
		}
	}
	for i, option := range c.Options {
		if C.TA_SetOptInputParamInteger(holder, C.uint(i), C.int(option)) != C.TA_SUCCESS {
			C.TA_SetOptInputParamReal(holder, C.uint(i), C.double(option))
		}
	}
	pinned.Pin(&out.integers[0])
	out.whole = C.TA_SetOutputParamIntegerPtr(holder, 0, (*C.int)(&out.integers[0])) == C.TA_SUCCESS
	for i := range info.nbOutput {
		C.TA_SetOutputParamRealPtr(holder, i, pointer(out.reals[i]))
	}
	var begin, count C.int
	code := C.TA_CallFunc(holder, 0, C.int(bars.Len()-1), &begin, &count)
	if code != C.TA_SUCCESS || int(begin+count) != bars.Len() {
		return fmt.Errorf("%s%v gave code %d and %d values from bar %d", c.Function, c.Options, code, count, begin)
	}
	out.First = int(begin)
	return nil
}
