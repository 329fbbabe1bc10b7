export interface HostSharing {}
