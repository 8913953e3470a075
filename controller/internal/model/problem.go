package model

import (
	"fmt"

	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/labels"
)

// Reason is the reason of a condition or an Event. Reasons are part of the public interface.
type Reason string

// Reasons for which a namespace is, or is not, Ready.
const (
	Reconciled     Reason = "Reconciled"
	Excluded       Reason = "Excluded"
	Paused         Reason = "Paused"
	NoConfig       Reason = "NoConfig"
	WriteFailed    Reason = "WriteFailed"
	InvalidLabel   Reason = "InvalidLabel"
	NameConflict   Reason = "NameConflict"
	UnknownProfile Reason = "UnknownProfile"
	UnknownMesh    Reason = "UnknownMesh"
	UnknownStack   Reason = "UnknownStack"
	MeshConflict   Reason = "MeshConflict"
	WaitingForPods Reason = "WaitingForPods"

	APIMissing           Reason = "APIMissing"
	ControlPlaneNotReady Reason = "ControlPlaneNotReady"
	FenceWidened         Reason = "FenceWidened"
	InvalidWorkloads     Reason = "InvalidWorkloads"
	RollingOut           Reason = "RollingOut"
	RolloutStalled       Reason = "RolloutStalled"
	ConnectionForbidden  Reason = "ConnectionForbidden"

	QuotaPending       Reason = "QuotaPending"
	OverNamespaceLimit Reason = "OverNamespaceLimit"
	SourceMissing      Reason = "SourceMissing"
	CopyRefused        Reason = "CopyRefused"
)

// Reasons for a warning.
const (
	IsolationWidened Reason = "IsolationWidened"
	AddressesUnknown Reason = "AddressesUnknown"
	TenantConflict   Reason = "TenantConflict"
	BrokersMissing   Reason = "BrokersMissing"

	Opened              Reason = "Opened"
	DriftLoop           Reason = "DriftLoop"
	MeshDisabled        Reason = "MeshDisabled"
	KialiFailed         Reason = "KialiFailed"
	PoliciesNotEnforced Reason = "PoliciesNotEnforced"
	PortsNotEnforced    Reason = "PortsNotEnforced"
	InvalidPodSetting   Reason = "InvalidPodSetting"
	MissingTeam         Reason = "MissingTeam"
	PodDefaultsIgnored  Reason = "PodDefaultsIgnored"
	RestartRequired     Reason = "RestartRequired"

	FenceEmpty          Reason = "FenceEmpty"
	KialiNarrowed       Reason = "KialiNarrowed"
	SelectorUnsupported Reason = "SelectorUnsupported"
	NotJudged           Reason = "NotJudged"
	CopiesHeld          Reason = "CopiesHeld"
	OtherInstallation   Reason = "OtherInstallation"
	PlatformUnknown     Reason = "PlatformUnknown"
	WaypointBeforeFence Reason = "WaypointBeforeFence"
	PolicyCancelled     Reason = "PolicyCancelled"
	BackstopPartial     Reason = "BackstopPartial"
	OverBudget          Reason = "OverBudget"
)

// Reasons of Events alone.
const (
	AppliedEvent   Reason = "Applied"
	RemovedEvent   Reason = "Removed"
	DriftRepaired  Reason = "DriftRepaired"
	ConfigAccepted Reason = "ConfigAccepted"
	ConfigRejected Reason = "ConfigRejected"

	StageStarted     Reason = "StageStarted"
	RolloutHalted    Reason = "RolloutHalted"
	RolloutCompleted Reason = "RolloutCompleted"
	ConfigUndone     Reason = "ConfigUndone"
	RevisionLost     Reason = "RevisionLost"

	Closed          Reason = "Closed"
	TemplateSkipped Reason = "TemplateSkipped"
	Propagated      Reason = "Propagated"
)

// Problem is something that a person should hear of, in a condition or an Event. Its message
// names the thing, the cause and the next step.
type Problem struct {
	// Feature is empty for a problem of the whole namespace.
	Feature labels.Feature
	Reason  Reason
	Message string
	// Warning means, in a condition, that the namespace is Ready all the same. An Event without it is Normal.
	Warning bool
	// Awaited means that it passes by itself in a moment when all is well, and is reported only if it does not.
	Awaited bool
}

// String gives the message, after the feature if there is one.
func (p Problem) String() string {
	if p.Feature == "" {
		return p.Message
	}
	return string(p.Feature) + ": " + p.Message
}

// Warning makes a problem that leaves the namespace Ready.
func Warning(reason Reason, format string, args ...any) Problem {
	return Problem{Reason: reason, Message: fmt.Sprintf(format, args...), Warning: true}
}

// SourceEvent is an Event on an object that many namespaces may be planned from. It is recorded once for each version.
type SourceEvent struct {
	Source resource.Ref
	// Version is the resourceVersion that it is true of. Empty means the current one.
	Version string
	Problem
}

// FencedSeparator stands between the features in the message of the Fenced condition, which the guard reads.
const FencedSeparator = ", "
