package inventory

// KindAddress is the Kind of an End that is an IP address, or a range of them.
const KindAddress = "Address"

// End names one end of a connection. One that is no object of a namespace has no Namespace.
type End struct{ Kind, Namespace, Name string }

// String gives the end as `hedgerow reach` would take it, if it takes it.
func (e End) String() string {
	if e.Namespace == "" {
		return e.Name
	}
	return e.Namespace + "/" + e.Name
}

// End names the workload.
func (w *Workload) End() End { return End{w.Kind, w.Namespace, w.Name} }
