package rules

import (
	"crypto/sha256"
	"encoding/binary"
	"math"
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/indicators"
)

// op is what a node does.
type op uint8

const (
	opConstant op = iota
	opPrice
	opPosition

	// Arithmetic on one bar.
	opAdd
	opSubtract
	opMultiply
	opDivide
	opMin
	opMax
	opAbs
	opLog
	opSqrt
	opExp
	opLog10
	opFloor
	opCeil
	opSin
	opCos
	opTan
	opAsin
	opAcos
	opAtan
	opSinh
	opCosh
	opTanh
	opIff

	// Conditions on one bar.
	opGreater
	opAtLeast
	opEqual
	opUnequal
	opAnd
	opOr
	opNot

	// From here on, a node reads its operands at other bars than its own.
	opShift
	opCross

	// From here on, a node's column costs enough to be worth keeping.
	opClock
	opHighest
	opLowest
	opSum
	opStddev
	opZscore
	opCorrel
	opCount
	opBarsSince
	opValueWhen
	opIndicator
	opSnapshot
	opFeed
)

// key is the same for nodes that have the same value on the same bars, whatever rule they are part of.
type key struct {
	hash   [16]byte
	column int
}

// node is one step of a rule. A comparison's first operand is the one that must be the greater.
type node struct {
	op          op
	operands    []*node
	isCondition bool
	number      float64 // of a constant; 1 or 0 for a condition
	bars        int     // of a shift or a window
	column      int     // which price, part of the clock, part of the position or series of an indicator
	indicator   indicators.Indicator
	selector    selector
	feed        Feed

	// These describe an input, for messages. The last two are as in its indicators.Field.
	name       string
	bounds     string
	looksAhead bool

	// finish works out the rest.
	key           key
	keep          bool // the evaluator keeps its column
	size          int  // nodes, counting one that is used twice as two
	sessionOnly   bool // it reads a series that has a value only during a session
	readsPosition bool
	readsSnapshot bool
	finest        api.Timeframe // the shortest that an indicator within it names, if any does
}

// finish returns a copy with its key, and with what it inherits from its operands.
func (n node) finish() *node {
	text := append(make([]byte, 0, 256), byte(n.op))
	for _, number := range [...]float64{
		n.number, float64(n.bars), float64(n.feed.Timeframe.Seconds), float64(n.feed.Timeframe.Months),
	} {
		text = binary.LittleEndian.AppendUint64(text, math.Float64bits(number))
	}
	for _, word := range [...]string{n.feed.Symbol, n.selector.label, n.selector.field, n.selector.equals} {
		text = appendWord(text, word)
	}
	if n.indicator.Definition != nil {
		text = appendWord(text, n.indicator.Type)
		for _, value := range n.indicator.Values() {
			text = binary.LittleEndian.AppendUint64(appendWord(text, value.Text), math.Float64bits(value.Number))
		}
	}
	n.size, n.keep, n.finest = 1, n.op >= opClock, n.feed.Timeframe
	for _, operand := range n.operands {
		text = append(append(text, operand.key.hash[:]...), byte(operand.key.column))
		n.size += operand.size
		n.sessionOnly = n.sessionOnly || operand.sessionOnly
		n.readsPosition = n.readsPosition || operand.readsPosition
		n.readsSnapshot = n.readsSnapshot || operand.readsSnapshot
		if its := operand.finest.Nominal(); its > 0 && (n.finest.Nominal() == 0 || its < n.finest.Nominal()) {
			n.finest = operand.finest
		}
	}
	hash := sha256.Sum256(text)
	n.key = key{[16]byte(hash[:]), n.column}
	return &n
}

func appendWord(text []byte, word string) []byte {
	return append(binary.AppendUvarint(text, uint64(len(word))), word...)
}

func constant(number float64) *node { return node{op: opConstant, number: number}.finish() }

func (n *node) isArithmetic() bool { return opAdd <= n.op && n.op <= opIff }

// has reports whether the node, or one within it, does one of those operations.
func (n *node) has(operations ...op) bool {
	return slices.Contains(operations, n.op) ||
		slices.ContainsFunc(n.operands, func(operand *node) bool { return operand.has(operations...) })
}

func (n *node) isNumberConstant() bool { return n.op == opConstant && !n.isCondition }

// priceNames are the bar's own columns.
var priceNames = []string{"open", "high", "low", "close", "volume"}

const (
	closeColumn  = 3
	volumeColumn = 4
)

func priceNode(column int) *node {
	return node{op: opPrice, column: column, name: priceNames[column]}.finish()
}

// lookBack is how many earlier bars of its operands the node needs to have a value.
func (n *node) lookBack() int {
	switch n.op {
	case opShift:
		return n.bars
	case opCross:
		return 1
	case opIndicator, opSnapshot:
		return n.indicator.MinBars(api.DefaultMinBars) - 1
	}
	return max(0, n.bars-1)
}

// ownWarmUp is how many earlier bars of its operands the node needs in order not to depend on where they began.
func (n *node) ownWarmUp(timeframe api.Timeframe) int {
	switch {
	case n.indicator.Definition == nil:
		return n.lookBack()
	case n.indicator.Memory == indicators.WholeHistory:
		return indicators.WholeHistoryBars
	}
	return max(n.lookBack(), n.indicator.WarmUp(max(1, timeframe.Nominal())))
}

// reach adds up what each node needs, along the path that needs most. Other feeds have bars of their own.
func (n *node) reach(own func(*node) int) int {
	if n.op == opFeed {
		return 0
	}
	bars := 0
	for _, operand := range n.operands {
		bars = max(bars, operand.reach(own))
	}
	return bars + own(n)
}

func (n *node) minBars() int { return 1 + n.reach((*node).lookBack) }

func (n *node) warmUp(timeframe api.Timeframe) int {
	return n.reach(func(n *node) int { return n.ownWarmUp(timeframe) })
}
