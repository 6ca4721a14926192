import { rentalsFromTheCommandLine } from './rentals'

rentalsFromTheCommandLine('mariadb', 'opensearch')
